#include "format/hwpmc/record.h"

#include "base/vector.h"

enum { CPUID_SIZE = 64, INITIALIZE_SIZE_32 = 104 };

/*
 * Layouts by generation; one that is NULL is as in the generation before. Small letters are 32
 * bits wide; R, V and Z are 64; other capitals are addresses. _ is a pad word, and $ is text.
 */
static const struct {
	const char *name, *layouts[3];
} types[TRF_PMC_TYPE_COUNT] = {
	[TRF_PMC_CLOSELOG] = {"CLOSELOG", {""}},
	[TRF_PMC_DROPNOTIFY] = {"DROPNOTIFY", {"", "inrl"}},
	[TRF_PMC_INITIALIZE] = {"INITIALIZE", {"vy", "vyZ$"}},
	[TRF_PMC_PCSAMPLE] = {"PCSAMPLE", {"pIim"}},
	[TRF_PMC_PMCALLOCATE] = {"PMCALLOCATE", {"ief", "ief_R"}},
	[TRF_PMC_PMCATTACH] = {"PMCATTACH", {"ip$"}},
	[TRF_PMC_PMCDETACH] = {"PMCDETACH", {"ip"}},
	[TRF_PMC_PROCCSW] = {"PROCCSW", {"iVp", "Vipt"}},
	[TRF_PMC_PROCEXEC] = {"PROCEXEC", {"pNi$", "piN$", "piBD$"}},
	[TRF_PMC_PROCEXIT] = {"PROCEXIT", {"iVp", "ipV"}},
	[TRF_PMC_PROCFORK] = {"PROCFORK", {"pc"}},
	[TRF_PMC_SYSEXIT] = {"SYSEXIT", {"p"}},
	[TRF_PMC_USERDATA] = {"USERDATA", {"u"}},
	[TRF_PMC_MAP_IN] = {"MAP_IN", {"pS$", "p_S$", "pgS$"}},
	[TRF_PMC_MAP_OUT] = {"MAP_OUT", {"pSE", "p_SE"}},
	[TRF_PMC_CALLCHAIN] = {"CALLCHAIN", {""}},
	[TRF_PMC_PMCALLOCATEDYN] = {"PMCALLOCATEDYN", {"ief$", "ief_R$"}},
	[TRF_PMC_THR_CREATE] = {"THR_CREATE", {"tpf_$"}},
	[TRF_PMC_THR_EXIT] = {"THR_EXIT", {"t"}},
	[TRF_PMC_PROC_CREATE] = {"PROC_CREATE", {"pf$"}},
};

const char *trf_pmc_type_name(unsigned type)
{
	return type < TRF_COUNT(types) ? types[type].name : NULL;
}

const char *trf_pmc_field_name(char letter)
{
	static const char *const names['z' + 1] = {
		[TRF_PMC_BASE] = "base",
		[TRF_PMC_DYN] = "dyn",
		[TRF_PMC_END] = "end",
		[TRF_PMC_PC] = "pc",
		[TRF_PMC_ENTRY] = "entry",
		[TRF_PMC_RATE] = "rate",
		[TRF_PMC_START] = "start",
		[TRF_PMC_COUNT] = "count",
		[TRF_PMC_FREQUENCY] = "frequency",
		[TRF_PMC_CHILD] = "child",
		[TRF_PMC_EVENT] = "event",
		[TRF_PMC_FLAGS] = "flags",
		[TRF_PMC_ID] = "pmcid",
		[TRF_PMC_LOST] = "lost",
		[TRF_PMC_USERMODE] = "usermode",
		[TRF_PMC_CPU] = "cpu",
		[TRF_PMC_PID] = "pid",
		[TRF_PMC_REASONS] = "reasons",
		[TRF_PMC_TID] = "tid",
		[TRF_PMC_VALUE] = "value",
		[TRF_PMC_VERSION] = "version",
		[TRF_PMC_CPU_TYPE] = "cputype",
	};

	return names[(unsigned char)letter];
}

bool trf_pmc_recognises(const struct trf_file *file)
{
	for (int is_big_endian = 0; file->size >= 20 && is_big_endian < 2; is_big_endian++) {
		uint32_t header =
			trf_pmc_u32(&(struct trf_pmc_dialect){.is_big_endian = is_big_endian},
				    &(struct trf_reader){.data = file->data, .size = file->size});
		unsigned length = header & 0xffff;

		if (header >> 17 == (TRF_PMC_MARK << 8 | 2) >> 1 && length >= 20 && length < 256 &&
		    length % 4 == 0)
			return true;
	}
	return false;
}

enum trf_status trf_pmc_read_dialect(struct trf_reader log, const char *path,
				     struct trf_pmc_dialect *dialect, struct trf_error *error)
{
	*dialect = (struct trf_pmc_dialect){.is_big_endian = *log.data == TRF_PMC_MARK, .word = 8};

	uint32_t header = trf_pmc_u32(dialect, &log);
	bool is_old = (header >> 16 & 0xff) == 2;
	trf_read_bytes(&log, is_old ? 8 : 12);

	unsigned major = trf_pmc_u32(dialect, &log) >> 24;
	if (is_old ? major > 3 : major != 9 && major != 10)
		return trf_fail(
			error, TRF_ERROR_UNSUPPORTED,
			"%s: offset %d: hwpmc log version %u is unknown; tracefold reads those of FreeBSD's releases: up to 3, 9 and 10",
			path, is_old ? 12 : 16, major);
	dialect->generation = is_old ? TRF_PMC_A : major == 9 ? TRF_PMC_B : TRF_PMC_C;
	if ((header & 0xffff) == INITIALIZE_SIZE_32)
		dialect->word = 4;
	return TRF_OK;
}

static const char *layout_of(const struct trf_pmc_dialect *dialect, unsigned type)
{
	if (!trf_pmc_type_name(type))
		return "";
	for (int generation = dialect->generation;; generation--)
		if (types[type].layouts[generation])
			return types[type].layouts[generation];
}

static uint64_t read_field(const struct trf_pmc_dialect *dialect, char letter,
			   struct trf_reader *body)
{
	if (letter == TRF_PMC_PAGE_SHIFT)
		return trf_read_le(body, 4) & 0xff;
	if (letter == TRF_PMC_PID || letter == TRF_PMC_CHILD)
		return (int32_t)trf_pmc_u32(dialect, body);
	if (letter > 'Z')
		return trf_pmc_u32(dialect, body);
	return strchr("RVZ", letter) ? trf_pmc_u64(dialect, body) : trf_pmc_address(dialect, body);
}

/* Leaves the body at the text. */
static void read_numbers(const struct trf_pmc_dialect *dialect, struct trf_reader *body,
			 struct trf_pmc_fields *fields)
{
	memset(fields->values, 0, sizeof(fields->values));
	for (const char *letter = fields->layout; *letter && *letter != '$'; letter++)
		fields->values[(unsigned char)*letter] = read_field(dialect, *letter, body);
}

bool trf_pmc_read_fields(const struct trf_pmc_dialect *dialect, const struct trf_pmc_record *record,
			 struct trf_pmc_fields *fields)
{
	struct trf_reader body = record->body;

	/* Only newer kernels say what they dropped. */
	fields->layout = record->type == TRF_PMC_DROPNOTIFY && !trf_reader_left(&body)
				 ? ""
				 : layout_of(dialect, record->type);
	read_numbers(dialect, &body, fields);
	if (record->type == TRF_PMC_INITIALIZE && trf_reader_left(&body) > CPUID_SIZE)
		trf_read_bytes(&body, trf_reader_left(&body) - CPUID_SIZE);

	size_t size = strchr(fields->layout, '$') ? trf_reader_left(&body) : 0;
	size = TRF_MIN(size, sizeof(fields->text) - 1);
	memcpy(fields->text, body.data + body.offset, size);
	fields->text[size] = 0;
	return !body.overrun;
}

/* With the right size for addresses, a path is printable and ends in the record's last word. */
static bool path_fits(struct trf_pmc_dialect dialect, const struct trf_pmc_record *record,
		      uint8_t word)
{
	struct trf_pmc_fields fields = {.layout = layout_of(&dialect, record->type)};
	struct trf_reader body = record->body;

	dialect.word = word;
	read_numbers(&dialect, &body, &fields);

	const unsigned char *text = (const unsigned char *)trf_read_string(&body);
	for (size_t i = 0; text[i]; i++)
		if (text[i] < ' ' || text[i] == 0xff)
			return false;
	return *text && trf_reader_left(&body) < 4;
}

void trf_pmc_learn_word(struct trf_pmc_dialect *dialect, const struct trf_pmc_record *record)
{
	if (dialect->knows_word)
		return;
	if (record->type == TRF_PMC_MAP_IN || record->type == TRF_PMC_PROCEXEC) {
		for (uint8_t word = 4; word <= 8 && !dialect->knows_word; word += 4) {
			dialect->knows_word = path_fits(*dialect, record, word);
			if (dialect->knows_word)
				dialect->word = word;
		}
	} else if (trf_pmc_is_sample(record) && record->size % 8) {
		dialect->word = 4;
		dialect->knows_word = true;
	}
}
