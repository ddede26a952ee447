/* Loads a library, unloads it, and loads another, most likely at the same address. */
#include <dlfcn.h>

#ifdef PLUGIN
int PLUGIN(void);

int PLUGIN(void)
{
	return 1;
}
#else
int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2) {
		void *library = dlopen(argv[i], RTLD_NOW);
		int (*function)(void) = (int (*)(void))dlsym(library, argv[i + 1]);

		function();
		dlclose(library);
	}
	return 0;
}
#endif
