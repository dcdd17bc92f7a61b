# A Windows program that needs no SDK: kloupe asm hello-windows.s --format pe -o hello.exe

        .intel_syntax noprefix
        .import kernel32.dll, GetStdHandle, WriteFile, ExitProcess

        .text
        # The stack needs 32 bytes for the callee, a fifth argument, and 16-byte alignment.
start:  sub     rsp, 56
        mov     ecx, -11                # STD_OUTPUT_HANDLE
        call    GetStdHandle
        mov     rcx, rax
        lea     rdx, [rip + text]
        mov     r8d, offset length
        lea     r9, [rsp + 40]          # receives the number of bytes written
        mov     qword ptr [rsp + 32], 0
        call    WriteFile
        xor     ecx, ecx
        call    ExitProcess

        .section .rdata, "dr"
text:   .ascii  "hello from PE\r\n"
        length = . - text
