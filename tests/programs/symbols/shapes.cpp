// Optimised C++ with nested inlining and a cold part. test_source.c knows some line numbers.
#include <cstdlib>
#include <map>

volatile int sink;

namespace shapes
{
__attribute__((always_inline)) inline void store(int value)
{
	sink = value;
}

__attribute__((noipa)) void store_twice(int a, int b)
{
	store(a);
	store(b);
}

__attribute__((noipa)) int area(int width, int height)
{
	if (width < 0)
		std::abort();
	return width * height;
}
} // namespace shapes

int main(int count, char **)
{
	std::map<int, int> areas;
	auto add = [&] [[gnu::noinline]] (int side) { areas[side] = shapes::area(side, sink); };

	for (int i = 0; i < count; i++)
		add(i);
	shapes::store_twice(count, areas.size());
}
