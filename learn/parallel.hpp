#pragma once

#include <cstddef>
#include <functional>

namespace shoal::learn {

/// How many threads a request for `threads` gets: 0 means one for each core, which is also the most.
unsigned usableThreads(unsigned threads);

/// Runs the jobs 0 to `count` - 1, starting them in that order as threads become free. After a failure it starts no
/// more, and throws what the lowest job threw, which is what one thread would have thrown.
void forEach(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& job);

}  // namespace shoal::learn
