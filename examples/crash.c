/* A long argument makes it jump to nowhere. A trace shows how it came to that. */
#include <stdio.h>
#include <string.h>

#define NOT_INLINED __attribute__((noinline))

struct request {
	char name[16];
	void (*reply)(const struct request *request);
};

NOT_INLINED static void greet(const struct request *request)
{
	printf("hello, %s\n", request->name);
}

NOT_INLINED static void set_name(struct request *request, const char *name)
{
	memcpy(request, name, strlen(name) + 1); /* A long name overwrites the pointer. */
}

NOT_INLINED static void serve(struct request *request, const char *name)
{
	set_name(request, name);
	request->reply(request);
}

int main(int argc, char **argv)
{
	static struct request request = {.reply = greet};

	for (int i = 1; i < argc; i++)
		serve(&request, argv[i]);
	return 0;
}
