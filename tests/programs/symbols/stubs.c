/* One call through each kind of PLT entry. */
typedef int function(void);

function first, second, address_taken;
function *volatile pointer;

static int variant(void)
{
	return 1;
}

__attribute__((used)) static function *resolve(void)
{
	return variant;
}

static function pick __attribute__((ifunc("resolve")));
static function pick_again __attribute__((ifunc("resolve_again")));

__attribute__((used)) static function *resolve_again(void)
{
	return pointer;
}

int caller(void);
int caller(void)
{
	int sum = pick() + pick_again();

#ifndef STATIC
	pointer = address_taken;
	sum += first() + second() + address_taken();
#endif
	return sum;
}
