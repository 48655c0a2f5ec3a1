#!/usr/bin/env bash
# Installs, uses, upgrades and uninstalls the program under Wine. .ci/try-platforms calls it, on a virtual screen.
set -euo pipefail
installer=$1 job=$2 output=$4
export WINEPREFIX=$3 WINEDEBUG=-all WINEDLLOVERRIDES="ucrtbase=n,b;mscoree=;mshtml=;winemenubuilder.exe="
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
# Wine 8 also lacks this library, which wheels that were built from Rust call for random numbers.
printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' > "$WINEPREFIX/random.def"
x86_64-w64-mingw32-gcc -shared -nostdlib -Wl,-e,0 "$WINEPREFIX/random.def" \
    -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"

install
find "$WINEPREFIX/drive_c/users" -name Neuroblocks.lnk | grep -q "Start Menu"
wine cmd /c "$place\\neuroblocks.cmd" --version < /dev/null 2>&1 | grep -i neuroblocks
python "Z:$job" 'C:\'
python "Z:$job" 'C:\' --window

echo "Opening a project as a double click does"
wine start 'C:\Мои данные\пингвины 1.nbproj'
timeout 120 xdotool search --sync --name "пингвины 1.*Neuroblocks" > /dev/null
sleep 20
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
