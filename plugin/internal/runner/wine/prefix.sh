# Makes the Wine prefix. It runs confined, with $WINE and $WINEPREFIX set.
cd "$WINEPREFIX"
server=$(dirname "$WINE")/wineserver
current='HKLM\System\CurrentControlSet\Control'

"$WINE" wineboot --init
"$WINE" reg add 'HKCU\Software\Wine\Drivers' /v Graphics /d null /f
"$WINE" reg add "$current"'\Session Manager\Environment' /v COMPUTERNAME /d "$(uname -n | tr a-z A-Z)" /f

# Keys that Wine makes at each boot are stored for good, for runs without one.
"$WINE" reg export 'HKLM\HARDWARE' 'C:\hardware.reg' /reg:64
"$WINE" reg export "$current"'\ComputerName' 'C:\name.reg' /reg:64
"$server" -w
export WINEDLLOVERRIDES="$WINEDLLOVERRIDES;wineboot.exe=d"
"$WINE" reg import 'C:\hardware.reg' /reg:64
"$WINE" reg import 'C:\name.reg' /reg:64
"$server" -w
rm drive_c/hardware.reg drive_c/name.reg

# Nothing leads off drive C.
find dosdevices -type l ! -name c: -delete
find drive_c/users -type l -exec sh -c 'rm "$1" && mkdir "$1"' - {} \;
echo disable >.update-timestamp
