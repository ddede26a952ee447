#include "base/output/gzip.h"

#include "base/vector.h"

#include <endian.h>
#include <errno.h>
#include <zlib.h>

enum { AHEAD = 2, MEMORY_LEVEL = 8, PIECE_SIZE = 1 << 18, PACK_SIZE = 1 << 14 };

/* It serves one piece after another, from its work to its join. */
struct piece {
	struct trf_out plain, packed;
	uint32_t crc;
};

struct packing {
	struct trf_gzip *gzip;
	trf_gzip_filler *fill;
	const void *context;
	struct piece *pieces;
	size_t piece_count;
};

void trf_gzip_begin(struct trf_gzip *gzip)
{
	/* Deflate, with no name and no time, at the fastest level, on Unix. */
	static const char header[] = {0x1f, (char)0x8b, 8, 0, 0, 0, 0, 0, 4, 3};

	trf_out_bytes(gzip->out, header, sizeof(header));
}

/* A piece ends on a byte, in a block that is not the last, so pieces can be put end to end. */
static bool pack(struct piece *piece)
{
	size_t size = trf_out_size(&piece->plain);
	z_stream packer = {.next_in = (Bytef *)piece->plain.begin, .avail_in = size};
	char packed[PACK_SIZE];

	if (size > UINT32_MAX || deflateInit2(&packer, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS,
					      MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return false;
	piece->crc = crc32(0, packer.next_in, size);
	do {
		packer.next_out = (Bytef *)packed;
		packer.avail_out = sizeof(packed);
		deflate(&packer, Z_SYNC_FLUSH);
		trf_out_long_bytes(&piece->packed, packed, sizeof(packed) - packer.avail_out);
	} while (!packer.avail_out);
	deflateEnd(&packer);
	return !piece->packed.failure;
}

static bool work(void *context, unsigned worker, size_t number)
{
	const struct packing *packing = context;
	struct piece *piece = &packing->pieces[number % packing->piece_count];

	(void)worker;
	piece->plain.at = piece->plain.begin;
	piece->packed.at = piece->packed.begin;
	packing->fill(packing->context, number, &piece->plain);
	return !piece->plain.failure && pack(piece);
}

static bool join(void *context, size_t number)
{
	const struct packing *packing = context;
	const struct piece *piece = &packing->pieces[number % packing->piece_count];
	struct trf_gzip *gzip = packing->gzip;
	size_t size = trf_out_size(&piece->plain);

	gzip->crc = crc32_combine(gzip->crc, piece->crc, (z_off_t)size);
	gzip->size += size;
	trf_out_long_bytes(gzip->out, piece->packed.begin, trf_out_size(&piece->packed));
	return !gzip->out->failure;
}

void trf_gzip_add(struct trf_gzip *gzip, size_t pieces, trf_gzip_filler *fill, const void *context)
{
	unsigned workers = trf_worker_count(gzip->pool, pieces);
	size_t held = (size_t)AHEAD * workers;
	struct packing packing = {gzip, fill, context, calloc(held, sizeof(struct piece)), held};
	const struct trf_tasks tasks = {.count = gzip->out->failure ? 0 : pieces,
					.workers = workers,
					.ahead = AHEAD,
					.context = &packing,
					.work = work,
					.join = join};

	if (!packing.pieces || trf_tasks_run(gzip->pool, &tasks) != TRF_OK)
		trf_out_give_up(gzip->out, ENOMEM);
	for (size_t i = 0; packing.pieces && i < held; i++) {
		trf_out_finish(&packing.pieces[i].plain, NULL);
		trf_out_finish(&packing.pieces[i].packed, NULL);
	}
	free(packing.pieces);
}

static void copy_piece(const void *context, size_t piece, struct trf_out *plain)
{
	const struct trf_out *all = context;
	size_t from = piece * PIECE_SIZE;

	trf_out_long_bytes(plain, all->begin + from,
			   TRF_MIN(trf_out_size(all) - from, (size_t)PIECE_SIZE));
}

void trf_gzip_add_bytes(struct trf_gzip *gzip, struct trf_out *plain)
{
	trf_gzip_add(gzip, (trf_out_size(plain) + PIECE_SIZE - 1) / PIECE_SIZE, copy_piece, plain);
	plain->at = plain->begin;
}

void trf_gzip_end(struct trf_gzip *gzip)
{
	static const char empty_last_block[] = {3, 0};
	const uint32_t trailer[] = {htole32(gzip->crc), htole32(gzip->size)};

	trf_out_bytes(gzip->out, empty_last_block, sizeof(empty_last_block));
	trf_out_bytes(gzip->out, (const char *)trailer, sizeof(trailer));
}
