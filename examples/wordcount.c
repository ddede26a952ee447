/* Counts the words of a made-up text. One line makes it slow, and `tracefold top` shows which. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOT_INLINED __attribute__((noinline))

enum { WORDS = 20000, VOCABULARY = 3000, BUCKETS = 4096, WORD_SIZE = 16 };

struct entry {
	char word[WORD_SIZE];
	unsigned count;
	struct entry *next;
};

static struct entry entries[VOCABULARY], *buckets[BUCKETS];
static size_t entry_count;

NOT_INLINED static unsigned hash_word(const char *word)
{
	return (unsigned char)word[0] * 31U + (unsigned char)word[4]; /* Too few of its letters. */
}

NOT_INLINED static struct entry *find_entry(struct entry *entry, const char *word)
{
	while (entry && strcmp(entry->word, word) != 0)
		entry = entry->next;
	return entry;
}

NOT_INLINED static void count_word(const char *word)
{
	struct entry **bucket = &buckets[hash_word(word) % BUCKETS];
	struct entry *entry = find_entry(*bucket, word);

	if (!entry) {
		entry = &entries[entry_count++];
		memcpy(entry->word, word, WORD_SIZE);
		entry->next = *bucket;
		*bucket = entry;
	}
	entry->count++;
}

static int by_falling_count(const void *left, const void *right)
{
	return (int)((const struct entry *)right)->count - (int)((const struct entry *)left)->count;
}

int main(void)
{
	for (unsigned i = 0; i < WORDS; i++) {
		char word[WORD_SIZE] = "";

		snprintf(word, sizeof(word), "word%u", i * i % 7919 % VOCABULARY);
		count_word(word);
	}
	qsort(entries, entry_count, sizeof(*entries), by_falling_count);
	printf("%zu different words; the commonest is %s\n", entry_count, entries->word);
	return 0;
}
