/*
 * libFuzzer's entry point for what a browser sends to `view`: `./dev fuzz view-requests`. The first
 * byte chooses one of the inputs that request_seeds.py makes. Then come lines: the method, the
 * host, the path, and each parameter's name and value.
 */
#include "reply.h"

#include <err.h>
#include <json-c/json.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TOKEN "0123456789abcdef0123456789abcdef"

static const char *const inputs[] = {"calls.data", "threads.data", "log.xray", "stacks.folded"};
enum { INPUT_COUNT = sizeof(inputs) / sizeof(*inputs) };

static struct site sites[INPUT_COUNT];
static struct trf_trace *traces[INPUT_COUNT];
static regex_t loopback;

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void ignore_warnings(void *context, struct trf_monitor *monitor)
{
	(void)context;
	(void)monitor;
}

static void open_sites(void)
{
	static const struct server_hooks hooks = {.query_ended = ignore_warnings};
	const struct trf_open_options options = {.size = sizeof(options), .jobs = 1};
	const char *folder = getenv("FUZZ_FOLDER");
	struct trf_error error = {.message = "cannot watch for queries"};

	unsetenv("DEBUGINFOD_URLS");
	if (!folder || chdir(folder) != 0 || chdir("view-requests") != 0)
		errx(EXIT_FAILURE, "FUZZ_FOLDER must be where request_seeds.py wrote");
	if (regcomp(&loopback, "^(localhost|127\\.0\\.0\\.1|\\[::1\\])(:[0-9]+)?$",
		    REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
		abort();
	for (size_t i = 0; i < INPUT_COUNT; i++) {
		if (trf_trace_open(inputs[i], &options, &traces[i], &error) != TRF_OK ||
		    trf_viewer_open(traces[i], NULL, &sites[i].viewer, &error) != TRF_OK ||
		    !work_open(&sites[i].work))
			errx(EXIT_FAILURE, "%s", error.message);
		sites[i].work.hooks = &hooks;
		sites[i].secrets = (struct secrets){TOKEN, "ffffffffffffffffffffffffffffffff"};
	}
}

static const char *take_line(char **rest)
{
	return *rest ? strsep(rest, "\n") : "";
}

static void parse_request(char *text, struct site_request *request)
{
	*request = (struct site_request){.socket = -1};
	request->head.method = take_line(&text);
	request->head.host = take_line(&text);
	request->head.path = take_line(&text);
	while (text) {
		struct trf_parameter parameter = {.name = take_line(&text)};

		parameter.value = take_line(&text);
		if (request->parameter_count < MAX_PARAMETERS)
			request->parameters[request->parameter_count] = parameter;
		request->parameter_count++;
	}
}

static bool is_one_object(const struct reply *reply)
{
	struct json_tokener *parser = json_tokener_new();

	json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);

	struct json_object *value = json_tokener_parse_ex(parser, reply->body, (int)reply->size);
	bool is_object = json_object_is_type(value, json_type_object);
	json_object_put(value);
	json_tokener_free(parser);
	return is_object;
}

static const char *fault_of(const struct request_head *head, const struct reply *reply)
{
	bool may_ask = !strncmp(head->path, "/" TOKEN, strlen("/" TOKEN)) &&
		       regexec(&loopback, head->host, 0, NULL, 0) == 0;

	if (reply->http_status >= 500)
		return "a request made the server fail";
	if (reply->http_status < 400 && !may_ask)
		return "a stranger was answered";
	if (!strcmp(reply->type, "application/json") && !is_one_object(reply))
		return "the reply is not a JSON object";
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct site_request request;
	struct reply reply;

	if (!traces[0])
		open_sites();

	char *text = size ? strndup((const char *)bytes + 1, size - 1) : NULL;
	if (!text)
		return 0;
	parse_request(text, &request);
	if (!make_reply(&sites[*bytes % INPUT_COUNT], &request, &reply))
		abort();

	const char *fault = fault_of(&request.head, &reply);
	if (fault) {
		warnx("%s: %.2000s", fault, reply.body);
		abort();
	}
	free(reply.body);
	free(text);
	return 0;
}
