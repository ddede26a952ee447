/* Throw, cleanup, catch and rethrow in a recursion, where only some frames have a handler. */
#include "marker.h"

struct cleanup {
	~cleanup()
	{
		sink = 4;
	}
};

extern "C" {
KEPT static void thrower(int depth)
{
	cleanup on_the_way;

	if (!depth)
		throw 1;
	thrower(depth - 1);
	sink = depth;
}

KEPT static void rethrower(int depth)
{
	try {
		thrower(depth);
	} catch (...) {
		sink = depth;
		throw;
	}
}

KEPT static void catcher(int depth, int round)
{
	if (depth == 2) {
		try {
			catcher(depth + 1, round);
		} catch (int) {
			marker();
		}
	} else if (depth < 3 + round % 3) {
		catcher(depth + 1, round);
	} else {
		rethrower(round % 2);
	}
	sink = depth;
}
}

int main()
{
	for (int round = 0; round < ROUNDS; round++)
		catcher(0, round);
}
