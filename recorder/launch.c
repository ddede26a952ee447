#include "launch.h"

#include "base/reader.h"
#include "base/vector.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

static enum program_kind invalid(int reason)
{
	errno = reason;
	return PROGRAM_INVALID;
}

static bool changes_identity(const struct stat *file)
{
	return (file->st_mode & S_ISUID && file->st_uid != geteuid()) ||
	       (file->st_mode & S_ISGID && file->st_gid != getegid());
}

static bool is_x86_64(const char *head)
{
	return head[EI_CLASS] == ELFCLASS64 &&
	       trf_load_le((const uint8_t *)head + offsetof(Elf64_Ehdr, e_machine), 2) == EM_X86_64;
}

/* As the kernel does: the interpreter, then all the rest as one argument. */
static const char *add_interpreter(struct program *program, char *line)
{
	char *end = line + strcspn(line, "\n");

	while (end[-1] == ' ' || end[-1] == '\t')
		end--;
	*end = 0;

	char *interpreter = line + 2 + strspn(line + 2, " \t");
	char *gap = interpreter + strcspn(interpreter, " \t");
	if (*gap)
		program->words[program->word_count++] = gap + strspn(gap, " \t");
	*gap = 0;
	return program->words[program->word_count++] = interpreter;
}

enum program_kind program_resolve(const char *path, struct program *program)
{
	*program = (struct program){.path = path};
	for (int depth = 0;; depth++) {
		char *head = program->lines[depth];
		struct stat file;

		if (stat(path, &file) || faccessat(AT_FDCWD, path, X_OK, AT_EACCESS))
			return PROGRAM_INVALID;
		if (!S_ISREG(file.st_mode))
			return invalid(EACCES);

		int descriptor = open(path, O_RDONLY | O_CLOEXEC);
		if (descriptor < 0)
			return PROGRAM_NATIVE;
		ssize_t size = read(descriptor, head, SCRIPT_LINE_BYTES - 1);
		close(descriptor);

		if (size >= SELFMAG && !memcmp(head, ELFMAG, SELFMAG))
			return is_x86_64(head) && !changes_identity(&file) &&
					       realpath(path, program->binary)
				       ? PROGRAM_EMULATED
				       : PROGRAM_NATIVE;
		if (strncmp(head, "#!", 2) != 0)
			return invalid(ENOEXEC);
		if (depth == MAX_SCRIPT_DEPTH)
			return invalid(ELOOP);
		if (!depth)
			program->words[program->word_count++] = path;
		path = add_interpreter(program, head);
	}
}

struct words {
	TRF_VECTOR(char *) list;
	bool failed;
};

__attribute__((format(printf, 2, 3))) static void add(struct words *words, const char *format, ...)
{
	va_list arguments;
	char *word;

	va_start(arguments, format);
	if (TRF_RESERVE(&words->list, words->list.count + 2) &&
	    vasprintf(&word, format, arguments) >= 0) {
		words->list.items[words->list.count++] = word;
		words->list.items[words->list.count] = NULL;
	} else {
		words->failed = true;
	}
	va_end(arguments);
}

static void free_words(struct words *words)
{
	TRF_EACH(word, &words->list)
		free(*word);
	free(words->list.items);
}

static void add_command(struct words *words, const struct program *program, char *const *arguments,
			const struct session *session)
{
	unsigned left = program->word_count;
	const char *first = *arguments ? *arguments++ : "";
	char plugin[2 * PATH_MAX], *end = plugin;

	for (const char *letter = session->plugin; (*end++ = *letter); letter++)
		if (*letter == ',')
			*end++ = ',';
	add(words, "%s", session->qemu);
	add(words, "-cpu");
	add(words, "max");
	add(words, "-plugin");
	add(words, "file=%s", plugin);
	add(words, "-0");
	add(words, "%s", left ? program->words[--left] : first);
	add(words, "%s", program->binary);
	while (left)
		add(words, "%s", program->words[--left]);
	for (; *arguments; arguments++)
		add(words, "%s", *arguments);
}

static void add_environment(struct words *words, const struct program *program,
			    char *const *environment, const struct session *session, int session_id)
{
	const char *plugin_name = basename(session->plugin);

	/* The plug-in is preloaded too. LD_PRELOAD cannot hold a path with spaces. */
	add(words, "LD_LIBRARY_PATH=%.*s", (int)(plugin_name - session->plugin), session->plugin);
	add(words, "LD_PRELOAD=%s", plugin_name);
	add(words, LAUNCH_SESSION "=%d", session_id);
	add(words, LAUNCH_PROGRAM "=%s", program->binary);
	add(words, LAUNCH_NAME "=%s", basename(program->path));
	for (; *environment; environment++)
		add(words, "%s%s", strncmp(*environment, "LD_", 3) ? "" : LAUNCH_HIDDEN,
		    *environment);
}

void program_launch(const struct program *program, char *const *arguments, char *const *environment,
		    const struct session *session, int session_id)
{
	struct words command = {0}, variables = {0};
	int reason = ENOMEM;

	add_command(&command, program, arguments, session);
	add_environment(&variables, program, environment, session, session_id);
	if (!command.failed && !variables.failed) {
		execve(session->qemu, command.list.items, variables.list.items);
		reason = errno;
	}
	free_words(&command);
	free_words(&variables);
	errno = reason;
}
