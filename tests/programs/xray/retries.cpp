// Two of three attempts throw. With -Os, choose() has a conditional tail call.
#include <xray/xray_interface.h>
#include <xray/xray_log_interface.h>

#define KEPT extern "C" [[gnu::noinline]]

static volatile int sink;

KEPT void check(int round)
{
	if (round % 3)
		throw round;
	sink = 1;
}

KEPT void attempt(int round)
{
	check(round);
	sink = 2;
}

KEPT void back_off()
{
	sink = 3;
}

KEPT void give_up()
{
	sink = 4;
}

KEPT void choose(int failures)
{
	if (failures % 4)
		back_off();
	else
		give_up();
}

KEPT void serve()
{
	for (int round = 0, failures = 0; round < 300; round++) {
		try {
			attempt(round);
		} catch (int) {
			choose(failures++);
		}
	}
	sink = 5;
}

[[clang::xray_never_instrument]] int main()
{
	__xray_log_select_mode("xray-fdr");
	__xray_log_init_mode("xray-fdr", "func_duration_threshold_us=0");
	__xray_patch();
	serve();
	__xray_log_finalize();
	__xray_log_flushLog();
}
