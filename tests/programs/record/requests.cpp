// Requests that recurse, throw, take signals and run on coroutines, between stretches of other
// work.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <ucontext.h>
#include <unistd.h>
#include <vector>

#define FUNCTION extern "C" __attribute__((noipa))

static thread_local volatile long sink;

FUNCTION void spin(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sink = sink + i;
}

FUNCTION void outside(long rounds)
{
	spin(rounds);
	sink = 0;
}

FUNCTION long handle(long request, long depth)
{
	spin(request == 617 ? 300000 : 20 + request % 50);
	if (request % 100 == 3)
		throw request;
	if (depth)
		sink = handle(request, depth - 1);
	return -request;
}

FUNCTION void dispatch(long request)
{
	try {
		sink = handle(request, request % 10 == 1 ? 2 : 0);
	} catch (long) {
		outside(5);
	}
}

FUNCTION void serve(long first, long end)
{
	for (long request = first; request < end; request++) {
		outside(200);
		dispatch(request);
	}
}

FUNCTION void on_signal(int)
{
	dispatch(5000);
	sink = 0;
}

static ucontext_t scheduler, coroutine;

FUNCTION void generate()
{
	for (;;) {
		dispatch(6000);
		swapcontext(&coroutine, &scheduler);
	}
}

FUNCTION void take_turns()
{
	static char stack[1 << 16];

	getcontext(&coroutine);
	coroutine.uc_stack = {stack, 0, sizeof(stack)};
	makecontext(&coroutine, generate, 0);
	for (int turn = 0; turn < 3; turn++) {
		swapcontext(&scheduler, &coroutine);
		dispatch(7000);
	}
}

FUNCTION void begin_work()
{
}
FUNCTION void end_work()
{
}

int main()
{
	std::vector<std::thread> threads;

	signal(SIGUSR1, on_signal);
	serve(0, 10);
	raise(SIGUSR1);
	take_turns();
	for (long first = 100; first < 700; first += 300)
		threads.emplace_back(serve, first, first + 300);
	for (std::thread &thread : threads)
		thread.join();
	for (int round = 0; round < 2; round++) {
		begin_work();
		std::thread(dispatch, 8000).join();
		end_work();
		outside(1000);
	}
	puts("served");
	return 3;
}
