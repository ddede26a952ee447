/*
 * A small threaded server, and a load for it. One request in 4,000 is much slower than the others.
 *
 *   server FILE             listens on loopback, and writes its port to FILE
 *   server FILE COUNT       sends that many requests to it, and counts those that fail
 *
 * A request is a number. The answer is the sum of its divisors.
 */
#include <arpa/inet.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { WORKERS = 4, CACHED = 1000, SLOW_EVERY = 4000, SLOW_NUMBER = 20000003 };

static long cache[CACHED];

__attribute__((noinline)) static long sum_divisors(long number)
{
	long sum = 0;

	for (long divisor = 1; divisor <= number; divisor++)
		sum += number % divisor ? 0 : divisor;
	return sum;
}

__attribute__((noinline)) long handle(long number);

long handle(long number)
{
	return number >= 0 && number < CACHED ? cache[number] : sum_divisors(number);
}

/* It does not retry after EINTR, so anything that disturbs it shows as a failed request. */
static void *work(void *listener)
{
	for (int client; (client = accept(*(int *)listener, NULL, NULL)) >= 0; close(client)) {
		for (long number; read(client, &number, sizeof(number)) == sizeof(number);) {
			long answer = handle(number);

			if (send(client, &answer, sizeof(answer), MSG_NOSIGNAL) < 0)
				break;
		}
	}
	perror("accept");
	exit(1);
}

static int serve(struct sockaddr_in address, const char *port_path)
{
	static int listener;
	socklen_t size = sizeof(address);
	pthread_t worker;

	listener = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, SOMAXCONN) ||
	    getsockname(listener, (struct sockaddr *)&address, &size))
		return perror("listen"), 1;
	for (int i = 0; i < WORKERS; i++)
		pthread_create(&worker, NULL, work, &listener);

	FILE *file = fopen(port_path, "w");
	if (!file || fprintf(file, "%d\n", ntohs(address.sin_port)) < 0 || fclose(file))
		return perror(port_path), 1;
	return pthread_join(worker, NULL);
}

/* Waits up to five seconds for the server to start. */
static int read_port(const char *path)
{
	char line[16] = "";

	for (int tries = 0; tries < 500 && !*line; tries++) {
		FILE *file = fopen(path, "r");

		if (!file || !fgets(line, sizeof(line), file))
			usleep(10000);
		if (file)
			fclose(file);
	}
	return (int)strtol(line, NULL, 10);
}

static int load(struct sockaddr_in address, long count)
{
	int server = socket(AF_INET, SOCK_STREAM, 0);
	long failed = 0;

	if (connect(server, (struct sockaddr *)&address, sizeof(address)))
		return perror("connect"), 1;
	for (long i = 1; i <= count; i++) {
		long number = i % SLOW_EVERY ? i % CACHED : SLOW_NUMBER, answer;

		failed += send(server, &number, sizeof(number), MSG_NOSIGNAL) < 0 ||
			  read(server, &answer, sizeof(answer)) != sizeof(answer) ||
			  answer != (number == SLOW_NUMBER ? number + 1 : cache[number]);
	}
	printf("%ld requests, %ld failed\n", count, failed);
	return failed != 0;
}

int main(int count, char **arguments)
{
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};

	if (count < 2)
		return fputs("usage: server FILE [COUNT]\n", stderr), 2;
	for (long number = 0; number < CACHED; number++)
		cache[number] = sum_divisors(number);
	if (count == 2)
		return serve(address, arguments[1]);
	address.sin_port = htons(read_port(arguments[1]));
	return load(address, strtol(arguments[2], NULL, 10));
}
