/* Two functions call each other until the stack is full. */
static int odd(long number);

static int even(long number) /* NOLINT(misc-no-recursion) */
{
	return number ? odd(number - 1) : 1;
}

static int odd(long number) /* NOLINT(misc-no-recursion) */
{
	return number ? even(number - 1) : 0;
}

int main(void)
{
	return even(-1);
}
