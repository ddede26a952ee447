"""Seeded programs with no C library, in which any register or flag can decide where control goes."""
import random

REGISTERS = "rax rbx rcx rdx rsi rdi rbp r8 r9 r10 r11 r11 r11 r12 r13 r14 r15".split()
CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()
CALLERS = 4
FUNCTIONS = CALLERS + 3

# The handler skips the faulting instruction, to where the program has asked to go on.
START = """
    .globl _start
_start: lea handler(%rip), %rax
    lea restore(%rip), %rbx
    push $0
    push %rbx
    push $0x04000004
    push %rax
    mov %rsp, %rsi
    xor %edx, %edx
    mov $8, %r10d
.irp signal, 4, 11
    mov $\\signal, %edi
    mov $13, %eax
    syscall
.endr
{fill}
    cmp %rax, %rbx
    call function0
{keep}
    mov $1, %eax
    mov $1, %edi
    lea words(%rip), %rsi
    mov $256, %edx
    syscall
    mov $60, %eax
    xor %edi, %edi
    syscall
handler:
    mov after_fault(%rip), %rax
    mov %rax, 168(%rdx)
    ret
restore:
    mov $15, %eax
    syscall
    .data
words: .fill 32, 8, 0x12345
after_fault: .quad 0
    .section .note.GNU-stack, "", @progbits
    .text
"""


class Program:
    def __init__(self, seed):
        self.random, self.labels, self.lines, self.data = random.Random(seed), 0, [], []
        names = sorted(set(REGISTERS))
        self.lines.append(START.format(
            fill="\n".join(f"movabs ${self.random.getrandbits(63)}, %{name}" for name in names),
            keep="\n".join(f"mov %{name}, words+{128 + 8 * n}(%rip)" for n, name in enumerate(names))))
        for number in self.random.sample(range(FUNCTIONS), FUNCTIONS):
            self.lines.append(f"function{number}:")
            self.block(number, 2)
            self.lines.append("ret")

    def __str__(self):
        return "\n".join([*self.lines, ".data", *self.data, ""])

    def label(self):
        self.labels += 1
        return f"label{self.labels}"

    def plain(self):
        choose = self.random.choice
        a, b, word = choose(REGISTERS), choose(REGISTERS), f"words+{8 * self.random.randrange(16)}(%rip)"
        return choose([
            f"{choose(['add', 'adc', 'sub', 'sbb', 'cmp', 'mov', 'xchg'])} %{a}, %{b}", f"inc %{a}", f"bswap %{a}",
            f"lea 5(%{a},%{b},4), %{choose(REGISTERS)}", f"cmov{choose(CONDITIONS)} %{a}, %{b}", f"rcl %{a}",
            f"adc %{a}, {word}", f"mov {word}, %{a}", f"addq $1000, {word}", f"push %{a}; pop %{b}", "cmc",
            f"movq %{a}, %xmm11; paddq %xmm11, %xmm11; movq %xmm11, %{b}", "pushf; popf", f"not %{a}"])

    def through_register(self, branch, target):
        name, pointer = self.random.choice(REGISTERS), self.label()
        self.data.append(f"{pointer}: .quad {target}")
        return self.random.choice([f"{branch} *{pointer}(%rip)", f"lea {target}(%rip), %{name}; {branch} *%{name}",
                                   f"lea {pointer}-8(%rip), %{name}; {branch} *8(%{name})"])

    def block(self, function, depth):
        for _ in range(self.random.randrange(2, 9)):
            self.lines += [self.plain() for _ in range(self.random.choice([0, 0, 1, 2, 5, 70]))]
            self.branch(function, depth)

    def branch(self, function, depth):
        kind, label, other = self.random.randrange(9 if depth else 7), self.label(), self.label()
        callee = f"function{function + self.random.randrange(1, 4)}"
        if kind < 2 and function < CALLERS and depth:
            self.lines.append(f"call {callee}" if kind else self.through_register("call", callee))
        elif kind < 3:
            self.lines += [f"j{self.random.choice(CONDITIONS)} {label}" for _ in range(self.random.randrange(1, 9))]
            self.lines += [self.plain(), f"jrcxz {label}; {label}:"]
        elif kind == 3:
            self.lines.append(f"{self.through_register('jmp', label)}; ud2; {label}:")
        elif kind == 4:
            self.lines.append(f"push $1; call {label}; jmp {other}; {label}: {self.plain()}; ret $8; {other}:")
        elif kind == 5:
            name = self.random.choice(REGISTERS)
            fault = self.random.choice([f"adc 8(%{name}), %r11", f"call *(%{name})", "mov _start-0x200000(%rip), %r11",
                                        ".byte 6"])
            self.lines.append(f"movq ${label}, after_fault(%rip); mov $0, %{name}; {fault}; {label}:")
        elif kind == 6:
            self.lines.append(f"jmp {other}; {label}: jmp {label}_end; {other}: jmp {label}; {label}_end:")
        elif kind == 7:
            self.lines.append(f"j{self.random.choice(CONDITIONS)} {label}")
            self.block(function, depth - 1)
            self.lines.append(f"{label}:")
        else:
            self.lines.append(f"push ${self.random.randrange(1, 5)}; {label}:")
            self.block(function, depth - 1)
            self.lines.append(f"decq (%rsp); jnz {label}; lea 8(%rsp), %rsp")
