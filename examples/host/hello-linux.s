# A Linux program that needs no library: kloupe asm hello-linux.s --format elf -o hello

        .text
_start: mov     $1, %eax                # write(
        mov     $1, %edi                #   standard output,
        lea     text(%rip), %rsi        #   text,
        mov     $length, %edx           #   length)
        syscall
        mov     $60, %eax               # exit(0)
        xor     %edi, %edi
        syscall

        .section .rodata
text:   .ascii  "hello from ELF\n"
        length = . - text
