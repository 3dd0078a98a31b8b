; Installs its marker only where a key has a value.
Unicode true
SilentInstall silent
RequestExecutionLevel user

Section
  ClearErrors
  ReadRegStr $0 HKCU "Software\Acme" "Licence"
  IfErrors 0 licensed
  SetErrorLevel 4
  Quit
licensed:
  FileOpen $1 "C:\ProgramData\installer.marker" w
  FileWrite $1 "marker"
  FileClose $1
SectionEnd
