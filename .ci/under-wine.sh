#!/usr/bin/env bash
# Installs the program under Wine and tries it. .ci/try-platforms calls this, on a virtual screen.
set -euo pipefail
trial=$1 installer=$2 output=$4 job=$PWD/tests/platforms/main_job.py
export WINEPREFIX=$3 WINEDEBUG=-all WINEDLLOVERRIDES="ucrtbase,mscms=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe="
unset NEUROBLOCKS_HOME
trap 'wineserver -k' EXIT
place='C:\Мои программы\Neuroblocks'
folder="$WINEPREFIX/drive_c/Мои программы/Neuroblocks"
work="$WINEPREFIX/drive_c/Мои данные"

# Wine puts quotes round an argument with a space, and /D= takes none. So its words go as arguments of their own.
install() {
    wine "$installer" /S /D=$place
    # Wine 8 lacks what this module calls. Python does without the module.
    rm "$folder/DLLs/_wmi.pyd"
}

# Python under Wine cannot write to a file that the shell has opened.
python() { wine "$folder/python.exe" "$@" < /dev/null 2>&1 | cat; }

wineboot -i
wine winecfg -v win10
# Wine 8 lacks two libraries of Windows 10. Wheels that were built from Rust call one for random numbers, and Qt the
# other, ICU. Each stand-in only forwards its calls; conda-forge's ICU has its version in every name.
system=$WINEPREFIX/drive_c/windows/system32
stand_in() {
    (echo EXPORTS; cat) > "$WINEPREFIX/$1.def"
    x86_64-w64-mingw32-gcc -shared -nostdlib -Wl,-e,0 "$WINEPREFIX/$1.def" -o "$system/$1.dll"
}
stand_in bcryptprimitives <<< "ProcessPrng = advapi32.SystemFunction036"
micromamba create -q -y -p "$WINEPREFIX/icu" --override-channels -c conda-forge --platform win-64 icu=78
cp "$WINEPREFIX"/icu/Library/bin/icu{uc,dt}78.dll "$system"
x86_64-w64-mingw32-objdump -p "$system/icuuc78.dll" | grep -oiP '(?<=\] )ucnv_\w+(?=_78$)' |
    sed 's/.*/& = icuuc78.&_78/' | stand_in icuuc
# Its colour management aborts when Qt asks for the screen's profile. This one answers 0, "none", to every call.
x86_64-w64-mingw32-objdump -p /usr/lib/x86_64-linux-gnu/wine/x86_64-windows/mscms.dll | grep -oP '(?<=\d\] )[A-Z]\w+$' |
    sed 's/$/ = kernel32.IsDebuggerPresent/' | stand_in mscms

# From the first launch to uninstalling.
main_job() {
    find "$WINEPREFIX/drive_c/users" -name Neuroblocks.lnk | grep -q "Start Menu"
    wine cmd /c "$place\\neuroblocks.cmd" --version < /dev/null 2>&1 | grep -i neuroblocks
    python "Z:$job" 'C:\'
    python "Z:$job" 'C:\' --window

    echo "Opening a project as a double click does"
    # Windows merges each user's file types with the machine's. Wine reads only the machine's.
    for type in .nbproj Neuroblocks.nbproj; do
        wine reg copy "HKCU\\Software\\Classes\\$type" "HKLM\\Software\\Classes\\$type" /s /f
    done
    wine start 'C:\Мои данные\пингвины 1.nbproj'
    timeout 120 xdotool search --sync --name "пингвины 1.*Neuroblocks" > /dev/null
    sleep 20
    xdotool search --name "пингвины 1.*Neuroblocks" > /dev/null  # It must still be there.
    import -window root "$work/Double click.png"
    mkdir -p "$output"
    cp "$work"/*.png "$output"

    echo "Refusing to upgrade while the program is open"
    if wine "$installer" /S; then exit 1; fi
    wineserver -k
    wineserver -w

    echo "Upgrading, then uninstalling"
    touch "$folder/my model.nbmodel" "$folder/Lib/left_by_the_old_version.py"
    install
    [ ! -e "$folder/Lib/left_by_the_old_version.py" ]
    wine "$folder/Uninstall.exe" /S
    wineserver -w
    [ "$(ls "$folder")" = "my model.nbmodel" ]
    [ -e "$work/пингвины 1.nbproj" ]
    [ -z "$(find "$WINEPREFIX/drive_c/users" -name Neuroblocks.lnk)" ]
    if wine reg query 'HKCU\Software\Classes\.nbproj' > /dev/null 2>&1; then exit 1; fi
}

# The repository's code and tests, on the installed Python and libraries.
test_suite() {
    local packages=$folder/Lib/site-packages failed=0
    uv pip install -q --target "$packages" --python-platform x86_64-pc-windows-msvc --python-version 3.12 \
        --only-binary :all: --link-mode copy -r pyproject.toml --extra dev --excludes <(printf '%s\n' jax keras)
    # Without ._pth, the processes that tests start see PYTHONPATH.
    rm -r "$folder"/python*._pth "$packages"/{main.py,designer,engine,resources,neuroblocks_docs,*polars_runtime_32*}
    echo "Z:$PWD" > "$packages/repository.pth"
    # Wine 8 lacks CopyFile2, which shutil does without. Dask loops for ever unless the clock is as coarse as on Windows.
    printf '%s\n' 'import _winapi, time' 'del _winapi.CopyFile2' \
        'time.time = lambda exact=time.time: int(exact() * 64) / 64' > "$packages/sitecustomize.py"
    cp /usr/share/fonts/truetype/dejavu/DejaVuSans{,-Bold,Mono}.ttf "$WINEPREFIX/drive_c/windows/Fonts"
    # Importing JAX crashes Wine 8, and Keras needs it.
    local need_jax=$(grep -rlE '^ *import (jax|keras)|support\.oracle' tests --include='test_*.py' | sed 's/^/--ignore=/')
    need_jax+=" --deselect=tests/test_manual.py::test_the_examples_of_a_page_run_one_after_another[export-code.md]"
    # Each batch has a process of its own, so that a crash loses only the rest of one.
    for batch in tests/engine tests/designer "tests --ignore=tests/engine --ignore=tests/designer"; do
        python -m pytest -q -p no:cacheprovider --basetemp 'C:\Мои тесты' $need_jax $batch || failed=1
    done
    return $failed
}

install
"$trial"
