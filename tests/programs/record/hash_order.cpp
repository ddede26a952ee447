// Its instructions depend on random bytes, addresses, the core count and the environment.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <unordered_set>
#include <vector>

int main(int, char **arguments)
{
	std::mt19937 random(std::random_device{}());
	std::map<unsigned, std::string> texts;
	std::unordered_set<std::shared_ptr<int>> pointers;
	std::vector<std::string> cores(std::thread::hardware_concurrency(), "a core");

	for (int i = std::atoi(arguments[1]); i > 0; i--) {
		texts[random() % 100000] += std::to_string(random());
		pointers.insert(std::make_shared<int>(i));
	}
	std::printf("%zu %zu %p\n", texts.size(), cores.size(), std::getenv("UNSET"));
}
