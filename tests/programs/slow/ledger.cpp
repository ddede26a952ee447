// Adds up the amounts of a ledger. The planted cause: a field that is no number throws.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace ledger
{

template <typename Number> __attribute__((noinline)) Number parse_amount(const std::string &field)
{
	try {
		return std::stoi(field); // The cause.
	} catch (const std::invalid_argument &) {
		return 0;
	}
}

using Totals = std::map<std::string, std::vector<long>>;

__attribute__((noinline)) Totals add_up(const std::vector<std::string> &fields)
{
	Totals totals;
	std::function<void(const std::string &)> add = [&](const std::string &field) {
		totals[field.substr(0, 2)].push_back(parse_amount<long>(field));
	};

	std::for_each(fields.begin(), fields.end(), add);
	return totals;
}

} // namespace ledger

int main()
{
	std::vector<std::string> fields;

	for (int i = 0; i < 6000; i++)
		fields.push_back(i % 16 ? std::to_string(i * 7919 % 10007) : "n/a");
	std::sort(fields.begin(), fields.end());
	std::printf("%zu\n", ledger::add_up(fields).size());
}
