/* loader LIBRARY FUNCTION...: loads each in turn. Another thread calls it, with no system call. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

typedef int work_function(int rounds);

static _Atomic(work_function *) work;

static void *serve(void *unused)
{
	for (;;) {
		while (!work)
			__builtin_ia32_pause();
		work(100);
		work = NULL;
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	pthread_create(&thread, NULL, serve, NULL);
	for (int i = 1; i + 1 < argc; i += 2) {
		void *library = dlopen(argv[i], RTLD_NOW);
		work_function *function = (work_function *)dlsym(library, argv[i + 1]);

		printf("%p\n", (void *)function);
		function(100);
		for (work = function; work;)
			usleep(100);
		dlclose(library);
	}
	return 0;
}
