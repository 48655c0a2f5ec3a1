; The Windows installer. .ci/build-installer defines VERSION, BUNDLE, REMOVAL and OUTPUT.
Target amd64-unicode
SetCompressor /SOLID lzma
!include MUI2.nsh
!include LogicLib.nsh
!include FileFunc.nsh

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Neuroblocks"
!define CLASSES "Software\Classes"
!define PROGRAM "$INSTDIR\pythonw.exe"
!define ICON "$INSTDIR\neuroblocks.ico"

Name Neuroblocks
OutFile "${OUTPUT}"
BrandingText "Neuroblocks ${VERSION}"
RequestExecutionLevel user
ManifestDPIAware true
InstallDir "$LOCALAPPDATA\Programs\Neuroblocks"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation

!define MUI_ICON "${BUNDLE}/neuroblocks.ico"
!define MUI_UNICON "${BUNDLE}/neuroblocks.ico"
!define MUI_FINISHPAGE_RUN "${PROGRAM}"
!define MUI_FINISHPAGE_RUN_PARAMETERS "-m main"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE Russian

LangString STILL_OPEN ${LANG_ENGLISH} "Neuroblocks is open. Save your work and close it, then try again."
LangString STILL_OPEN ${LANG_RUSSIAN} "Программа Neuroblocks открыта. Сохраните работу, закройте её и повторите попытку."
LangString PROJECT ${LANG_ENGLISH} "Neuroblocks project"
LangString PROJECT ${LANG_RUSSIAN} "Проект Neuroblocks"
LangString MODEL ${LANG_ENGLISH} "Neuroblocks model"
LangString MODEL ${LANG_RUSSIAN} "Модель Neuroblocks"
LangString LESSON ${LANG_ENGLISH} "Neuroblocks lesson"
LangString LESSON ${LANG_RUSSIAN} "Задание Neuroblocks"

; Windows lets nobody write to a library that a running program has loaded.
!macro WaitUntilClosed
    ${DoWhile} ${FileExists} "$INSTDIR\python312.dll"
        ClearErrors
        FileOpen $0 "$INSTDIR\python312.dll" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(STILL_OPEN)" /SD IDCANCEL IDRETRY +2
        Abort
    ${Loop}
!macroend

!macro Associate SUFFIX TITLE
    WriteRegStr HKCU "${CLASSES}\.${SUFFIX}" "" "Neuroblocks.${SUFFIX}"
    WriteRegStr HKCU "${CLASSES}\Neuroblocks.${SUFFIX}" "" "${TITLE}"
    WriteRegStr HKCU "${CLASSES}\Neuroblocks.${SUFFIX}\DefaultIcon" "" "${ICON}"
    WriteRegStr HKCU "${CLASSES}\Neuroblocks.${SUFFIX}\shell\open" FriendlyAppName Neuroblocks
    WriteRegStr HKCU "${CLASSES}\Neuroblocks.${SUFFIX}\shell\open\command" "" '"${PROGRAM}" -m main "%1"'
!macroend

!macro Dissociate SUFFIX
    DeleteRegKey HKCU "${CLASSES}\.${SUFFIX}"
    DeleteRegKey HKCU "${CLASSES}\Neuroblocks.${SUFFIX}"
!macroend

!macro AnnounceAssociations
    System::Call 'shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)'  ; SHCNE_ASSOCCHANGED
!macroend

Section
    ${If} ${FileExists} "$INSTDIR\neuroblocks.cmd"
        !insertmacro WaitUntilClosed
        ; The old version's uninstaller knows its files. _?= makes it run in place, so that it can be waited for.
        ExecWait '"$INSTDIR\Uninstall.exe" /S _?=$INSTDIR'
    ${Else}
        ${DirState} "$INSTDIR" $0
        ${If} $0 == 1  ; The folder holds other files, which ours must not mix with.
            StrCpy $INSTDIR "$INSTDIR\Neuroblocks"
        ${EndIf}
    ${EndIf}

    SetOutPath "$INSTDIR"
    File /r "${BUNDLE}/*"
    WriteUninstaller "$INSTDIR\Uninstall.exe"

    SetOutPath "$DOCUMENTS"  ; The folder that the shortcut starts in.
    CreateShortcut "$SMPROGRAMS\Neuroblocks.lnk" "${PROGRAM}" "-m main" "${ICON}"
    !insertmacro Associate nbproj "$(PROJECT)"
    !insertmacro Associate nbmodel "$(MODEL)"
    !insertmacro Associate nblesson "$(LESSON)"
    !insertmacro AnnounceAssociations

    WriteRegStr HKCU "${ENTRY}" DisplayName Neuroblocks
    WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${ENTRY}" DisplayIcon "${ICON}"
    WriteRegStr HKCU "${ENTRY}" InstallLocation "$INSTDIR"
    WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\Uninstall.exe"'
    WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\Uninstall.exe" /S'
    WriteRegDWORD HKCU "${ENTRY}" NoModify 1
    WriteRegDWORD HKCU "${ENTRY}" NoRepair 1

    ; Python compiles a module when it is first imported. Better now than while the user waits for the window.
    nsExec::Exec '"$INSTDIR\python.exe" -c "import designer.window.application, engine.api, pyqtgraph"'
    Pop $0
SectionEnd

Section Uninstall
    !insertmacro WaitUntilClosed
    !include "${REMOVAL}"
    Delete "$INSTDIR\Uninstall.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\Neuroblocks.lnk"
    !insertmacro Dissociate nbproj
    !insertmacro Dissociate nbmodel
    !insertmacro Dissociate nblesson
    !insertmacro AnnounceAssociations
    DeleteRegKey HKCU "${ENTRY}"
SectionEnd
