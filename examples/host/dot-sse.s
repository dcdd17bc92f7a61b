# dot(float const*, float const*, unsigned long) of dot.cpp, eight products at a time.
# rdi = a, rsi = b, rdx = count; the sum is returned in xmm0.

        .text
        .globl  _Z3dotPKfS0_m
        .type   _Z3dotPKfS0_m, @function
        .p2align 4
_Z3dotPKfS0_m:
        xorps   %xmm0, %xmm0            # two sums, so that one addition need not wait for the other
        xorps   %xmm1, %xmm1
        xor     %eax, %eax
        mov     %rdx, %rcx
        and     $-8, %rcx
        jz      .Lrest
        .p2align 4
.Leight:
        movups  (%rdi,%rax,4), %xmm2
        movups  16(%rdi,%rax,4), %xmm3
        movups  (%rsi,%rax,4), %xmm4
        movups  16(%rsi,%rax,4), %xmm5
        mulps   %xmm4, %xmm2
        mulps   %xmm5, %xmm3
        addps   %xmm2, %xmm0
        addps   %xmm3, %xmm1
        add     $8, %rax
        cmp     %rcx, %rax
        jb      .Leight

        addps   %xmm1, %xmm0            # fold eight lanes into one
        movhlps %xmm0, %xmm1
        addps   %xmm1, %xmm0
        movaps  %xmm0, %xmm1
        shufps  $1, %xmm1, %xmm1
        addss   %xmm1, %xmm0
.Lrest:
        cmp     %rdx, %rax
        jae     .Ldone
        movss   (%rdi,%rax,4), %xmm2
        mulss   (%rsi,%rax,4), %xmm2
        addss   %xmm2, %xmm0
        inc     %rax
        jmp     .Lrest
.Ldone:
        ret
        .size   _Z3dotPKfS0_m, . - _Z3dotPKfS0_m
