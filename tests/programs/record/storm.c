/*
 * Timer signals over a loop that keeps a known value in every register, flag and vector register,
 * and in the red zone. The handler checks what it is shown, and spoils what it may.
 */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <ucontext.h>

enum { SIGNALS = 3000, CHECKED_FLAGS = 0xcd5 };

volatile long signals_left = SIGNALS;
static volatile long wrong_contexts, seen_inside;
extern const char __executable_start[], etext[]; /* NOLINT(bugprone-reserved-identifier) */
extern const char held_from[], held_to[];
long run_loop(void);

__asm__(".macro each action\n"
	".set n, 0\n"
	".irp r, r8,r9,r10,r11,r12,r13,r14,r15,rdi,rsi,rbp,rbx,rdx,rax,rcx\n"
	".set n, n + 1\n\\action \\r, n\n"
	".endr\n"
	".endm\n"
	".macro fill r, n\nmov $\\n * 1000, %\\r\n.endm\n"
	".macro check r, n\ncmp $\\n * 1000, %\\r\njne 9f\n.endm\n"
	".text\n"
	"run_loop:\n"
	".irp r, rbx,rbp,r12,r13,r14,r15\npush %\\r\n.endr\n"
	".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
	"mov $\\n + 7, %eax\nmovq %rax, %xmm\\n\n.endr\n"
	"each fill\n"
	"movq $77, -128(%rsp)\n"
	"1: pushq $0xcd5\npopf\n"
	"held_from:\n"
	"call 3f\ncall *target(%rip)\njmp 5f\n"
	"3: ret\n"
	"4: jo 6f\nud2\n"
	"5: jc 4b\nud2\n"
	"6: jmp *onward(%rip)\n"
	"held_to:\n"
	"pushf\ncld\nandq $0xcd5, (%rsp)\ncmpq $0xcd5, (%rsp)\nlea 8(%rsp), %rsp\njne 9f\n"
	"each check\n"
	"cmpq $77, -128(%rsp)\njne 9f\n"
	".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
	"movq %xmm\\n, -16(%rsp)\ncmpq $\\n + 7, -16(%rsp)\njne 9f\n.endr\n"
	"cmpq $0, signals_left(%rip)\njg 1b\n"
	"xor %eax, %eax\n"
	"8:\n.irp r, r15,r14,r13,r12,rbp,rbx\npop %\\r\n.endr\nret\n"
	"9: mov $1, %eax\njmp 8b\n"
	".data\ntarget: .quad 3b\nonward: .quad held_to\n.text");

static void on_timer(int signal, siginfo_t *info, void *context)
{
	const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	greg_t address = registers[REG_RIP];

	signals_left -= signal == info->si_signo;
	wrong_contexts += address < (greg_t)__executable_start || address >= (greg_t)etext;
	if (address >= (greg_t)held_from && address <= (greg_t)held_to) {
		seen_inside++;
		wrong_contexts += (registers[REG_EFL] & CHECKED_FLAGS) != CHECKED_FLAGS;
		for (int i = REG_R8; i <= REG_RCX; i++)
			wrong_contexts += registers[i] != (i + 1) * 1000L;
	}
	__asm__ volatile("pcmpeqb %%xmm0, %%xmm0; pcmpeqb %%xmm15, %%xmm15; xor %%r11d, %%r11d" ::
				 : "xmm0", "xmm15", "r11");
}

int main(void)
{
	sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO},
		  NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 40}, {0, 40}}, NULL);

	long has_changed = run_loop();
	setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
	printf("changed %ld, wrong %ld, inside %d\n", has_changed, wrong_contexts, seen_inside > 0);
	return 0;
}
