/* Expat salts its hashes with arc4random_buf, which came with glibc 2.36. The wheel's copy of Expat
 * calls this instead, so that it runs on Ubuntu 22.04 and RHEL 9: see make/package.mk. */
#include <stdlib.h>
#include <unistd.h>

/* Expat asks for a few bytes. Like the original, this aborts if the kernel gives none. */
void fill_with_entropy(void *bytes, size_t size)
{
    if (getentropy(bytes, size)) abort();
}
