#include "work.h"

namespace shop
{
template <typename T> struct basket {
	template <int N> APART void add(T)
	{
		WORK(N);
	}
	APART bool operator<(const basket &) const
	{
		WORK(700);
		return true;
	}
};

static APART void restock(long rounds, int)
{
	WORK(rounds);
}
} // namespace shop

int main()
{
	shop::basket<int> apples;
	shop::basket<shop::basket<char>> crates;

	apples.add<1000>(1);
	crates.add<2000>({});
	shop::restock(500, 1);
	return !(apples < apples);
}
