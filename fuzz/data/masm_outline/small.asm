.model flat
includelib <lib\kernel32.lib>
.code
start proc uses esi, count:dword ; comment
    invoke ExitProcess, 0
start endp
end start
