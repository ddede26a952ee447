// Usage: calls MODE ROUNDS THREADS [throw|fork|typed]
// Each round is step, with fib(round % 6), a chain of tail calls and a call that logs its argument.
#include <cstdint>
#include <cstdlib>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>
#include <xray/xray_interface.h>
#include <xray/xray_log_interface.h>

#define TRACED extern "C" [[gnu::noinline, clang::xray_always_instrument]]

extern "C" void __xray_TypedEvent(size_t, const void *, size_t);

static thread_local volatile unsigned sink;
static std::string oddity;

TRACED int fib(int n)
{
	int result = n < 2 ? n : fib(n - 1) + fib(n - 2);

	sink += 1;
	return result;
}

TRACED void last(int n)
{
	sink += n;
}

TRACED void jumper(int n)
{
	sink += 1;
	last(n + 1);
}

TRACED [[clang::xray_log_args(1)]] void logged(uint64_t value)
{
	sink += value;
}

TRACED void thrower(int n)
{
	if (n)
		throw n;
	sink += 1;
}

TRACED void passer(int n)
{
	thrower(n);
	sink += 1;
}

TRACED void catcher()
{
	try {
		passer(sink | 1);
	} catch (int) {
	}
	sink += 1;
}

TRACED void step(int round)
{
	sink += fib(round % 6);
	jumper(round);
	logged(1000 + round);
	if (round % 50 == 7 && oddity == "typed")
		__xray_TypedEvent(7, "abc", 3);
	sink += 1;
}

TRACED void work(int rounds)
{
	for (int round = 0; round < rounds; round++)
		step(round);
	if (oddity == "throw")
		catcher();
	if (oddity == "fork" && fork())
		wait(nullptr);
	sink += 1;
}

int main(int argc, char **argv)
{
	std::vector<std::thread> threads;

	oddity = argc > 4 ? argv[4] : "";
	if (argc < 4 || __xray_log_select_mode(argv[1]) ||
	    __xray_log_init_mode(argv[1], "") != XRAY_LOG_INITIALIZED || __xray_patch() != SUCCESS)
		return 1;
	for (int i = 0; i < atoi(argv[3]); i++)
		threads.emplace_back(work, atoi(argv[2]));
	for (auto &thread : threads)
		thread.join();
	__xray_log_finalize();
	__xray_log_flushLog();
}
