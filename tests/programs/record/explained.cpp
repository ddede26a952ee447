// Requests of which one each misses a cache, waits for a lock, loops for longer, or calls another
// override.
#include <mutex>
#include <thread>
#include <unistd.h>
#include <unordered_map>

#define FUNCTION extern "C" __attribute__((noipa))

static volatile long sink;
static std::unordered_map<long, long> cache;
static std::mutex journal;

FUNCTION long fetch(long key)
{
	for (long i = 0; i < 200000; i++)
		sink = sink + i;
	return key;
}

FUNCTION long look_up(long request)
{
	long key = request == 617 ? 1000 : request % 8;

	if (request > 600) // It parts here too, but at no cost.
		sink = request;
	if (!cache.count(key))		 // the miss
		cache[key] = fetch(key); // the fetch
	return cache[key];
}

FUNCTION void append(long request)
{
	std::lock_guard<std::mutex> guard(journal);
	sink = request;
}

FUNCTION void checksum(long size)
{
	for (long i = 0; i < size; i++) // the loop
		sink = sink ^ i;
}

FUNCTION long skip(long key)
{
	return key;
}

FUNCTION void route(long (*handler)(long))
{
	sink = handler(1); // the pointer
}

int main()
{
	for (long key = 0; key < 8; key++)
		cache[key] = key;
	for (long request = 0; request < 700; request++) {
		std::thread holder;

		if (request == 300) {
			journal.lock();
			holder = std::thread([] { usleep(200000), journal.unlock(); });
		}
		append(request);
		if (holder.joinable())
			holder.join();
		look_up(request);
		checksum(request == 450 ? 100000 : 20);
		route(request == 77 ? fetch : skip);
	}
}
