#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace wayfix {

struct CacheUsage {
  std::size_t bytes = 0;
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
};

// Shared values within a budget of bytes. When it is full, the least recently used go; whoever
// still holds one keeps it alive. Thread-safe.
template <typename Key, typename Value>
class LruCache {
 public:
  explicit LruCache(std::size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  std::shared_ptr<const Value> Find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = index_.find(key);
    ++(found == index_.end() ? usage_.misses : usage_.hits);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  void Put(const Key& key, std::shared_ptr<const Value> value, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    EraseLocked(key);
    entries_.push_front({key, std::move(value), bytes});
    index_.emplace(key, entries_.begin());
    usage_.bytes += bytes;
    while (usage_.bytes > capacity_bytes_ && entries_.size() > 1) EraseLocked(entries_.back().key);
  }

  // As Find, but it counts as neither a use, a hit nor a miss.
  std::shared_ptr<const Value> Peek(const Key& key) const {
    const std::lock_guard lock(mutex_);
    const auto found = index_.find(key);
    return found == index_.end() ? nullptr : found->second->value;
  }

  void Erase(const Key& key) {
    const std::lock_guard lock(mutex_);
    EraseLocked(key);
  }

  template <typename Predicate>
  void EraseIf(Predicate matches) {
    const std::lock_guard lock(mutex_);
    for (auto next = entries_.begin(); next != entries_.end();) {
      if (const Key& key = (next++)->key; matches(key)) EraseLocked(key);
    }
  }

  CacheUsage usage() const {
    const std::lock_guard lock(mutex_);
    return usage_;
  }

 private:
  struct Entry {
    Key key;
    std::shared_ptr<const Value> value;
    std::size_t bytes;
  };

  void EraseLocked(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return;
    const auto entry = found->second;
    usage_.bytes -= entry->bytes;
    index_.erase(found);
    entries_.erase(entry);
  }

  const std::size_t capacity_bytes_;
  mutable std::mutex mutex_;
  std::list<Entry> entries_;  // Most recently used first.
  std::map<Key, typename std::list<Entry>::iterator> index_;
  CacheUsage usage_;
};

}  // namespace wayfix
