/*
 * The baseline: counts a raw trace's instructions with libipt's block decoder, at its best.
 *   libipt_blocks TRACE [FILE OFFSET SIZE ADDRESS]...
 */
#include <fcntl.h>
#include <intel-pt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Goes on until an error, or the end. */
static unsigned long long count_stretch(struct pt_block_decoder *decoder, int status)
{
	unsigned long long count = 0;

	while (status >= 0) {
		struct pt_event event;
		struct pt_block block;

		block.ninsn = 0;
		status = status & pts_event_pending ? pt_blk_event(decoder, &event, sizeof(event))
						    : pt_blk_next(decoder, &block, sizeof(block));
		count += block.ninsn;
	}
	return count;
}

int main(int argc, char **argv)
{
	int trace = argc > 1 ? open(argv[1], O_RDONLY) : -1;
	struct pt_image_section_cache *sections = pt_iscache_alloc(NULL);
	unsigned long long count = 0;
	struct pt_config config;

	if (trace < 0)
		return EXIT_FAILURE;

	size_t size = lseek(trace, 0, SEEK_END);
	pt_config_init(&config);
	config.begin = mmap(NULL, size, PROT_READ, MAP_PRIVATE, trace, 0);
	config.end = config.begin + size;

	/* Without a limit that high, libipt drops what it has decoded. */
	struct pt_block_decoder *decoder = pt_blk_alloc_decoder(&config);
	pt_iscache_set_limit(sections, UINT64_MAX);
	for (char **word = argv + 2; word + 3 < argv + argc; word += 4)
		pt_image_add_cached(
			pt_blk_get_image(decoder), sections,
			pt_iscache_add_file(sections, word[0], strtoull(word[1], NULL, 0),
					    strtoull(word[2], NULL, 0), strtoull(word[3], NULL, 0)),
			NULL);
	for (int status; (status = pt_blk_sync_forward(decoder)) >= 0;)
		count += count_stretch(decoder, status);
	printf("%llu\n", count);
	return EXIT_SUCCESS;
}
