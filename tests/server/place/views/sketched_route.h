#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <vector>

#include "server/place/views/view_index.h"

namespace wayfix::testing {

// Views with random codes and no pictures, so each is a station. They cannot be aligned.
struct SketchedRoute {
  // A view for each of `places`. In order, each shares a quarter of its code with the one before.
  void AddPass(const std::vector<std::uint64_t>& places, bool in_order = true) {
    const PassId pass{views.size() + 1};
    for (const std::uint64_t place : places) {
      const ViewId id{views.size() + 1};
      views.push_back(
          {.id = id, .place = {place}, .pass = pass, .index = static_cast<int>(id.value)});
      records.push_back({.id = id, .survey = {.chance = kUsualChance, .previous_score = 5}});
      for (std::uint64_t& word : records.back().code) word = random_();
      if (!in_order || id.value == pass.value) continue;
      for (int word = id.value % 4; word < kCodeWords; word += 4) {
        records.back().code[word] = records[records.size() - 2].code[word];
      }
    }
  }

  void MakeAlike(int view, int other) {
    records[view].survey.lookalikes[0] = views[other].id;
    records[view].survey.lookalike_scores[0] = 5;
  }

  ViewIndex Index() const {
    static const ViewEncoder kEncoder =
        ViewEncoder::Train(std::array{Frame{.grey = cv::Mat1b(64, 64, 1)}}, 1);
    return ViewIndex::Create(kEncoder, views, records, /*load_patches=*/nullptr);
  }

  std::vector<View> views;
  std::vector<ViewRecord> records;

 private:
  std::mt19937_64 random_{views.size()};
};

}  // namespace wayfix::testing
