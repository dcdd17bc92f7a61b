; A Windows program in MASM's syntax.
includelib kernel32.lib

extern GetStdHandle:proc
extern WriteFile:proc
extern ExitProcess:proc

.data
greeting db "hello from MASM", 13, 10
greetingLength equ 17
written dd ?

.code
main proc
    sub rsp, 38h
    mov ecx, -11                    ; standard output
    call GetStdHandle
    mov rcx, rax
    lea rdx, greeting
    mov r8d, greetingLength
    lea r9, written
    mov qword ptr [rsp + 20h], 0
    call WriteFile
    xor ecx, ecx
    call ExitProcess
main endp
end
