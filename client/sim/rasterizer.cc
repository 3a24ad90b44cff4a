#include "client/sim/rasterizer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include <opencv2/core.hpp>
#include <opencv2/core/hal/intrin.hpp>
#include <opencv2/imgproc.hpp>

namespace wayfix::client::sim {
namespace {

// Light and texture level are worked out once for this many pixels.
constexpr int kChunk = 16;

// How often to halve a texture of which one pixel spans this many texels.
int Halvings(float texels_per_pixel) {
  const int exponent =
      static_cast<int>(std::bit_cast<uint32_t>(texels_per_pixel * 1.3F) >> 23) - 127;
  return std::clamp(exponent, 0, Texture::kLevels - 1);
}

// Places in a texture level, in 1/256 of a texel.
struct Samples {
  std::array<int32_t, kChunk> x;
  std::array<int32_t, kChunk> y;
};

// The texel coordinate, in a level with a border, of a position in repeats.
int32_t ToTexels(float repeats, float level_size) {
  // Rounding can leave `repeats` just below zero.
  const float fraction = std::abs(repeats - static_cast<float>(static_cast<int>(repeats)));
  return static_cast<int32_t>((fraction * level_size + 0.5F) * 256);
}

// The bilinear sample at (x, y): its channels times 256, in the lower lanes.
cv::v_uint16x8 Sample(const uint8_t* texels, size_t stride, int32_t x, int32_t y) {
  const auto mix = [](const cv::v_uint16x8& a, const cv::v_uint16x8& b, int32_t position) {
    const cv::v_uint16x8 share = cv::v_setall_u16(position & 255);
    return cv::v_add_wrap(cv::v_shl<8>(a), cv::v_mul_wrap(cv::v_sub_wrap(b, a), share));
  };
  const uint8_t* top = texels + (y >> 8) * stride + ptrdiff_t{4} * (x >> 8);
  const cv::v_uint16x8 columns =
      cv::v_shr<8>(mix(cv::v_load_expand(top), cv::v_load_expand(top + stride), y));
  return mix(columns, cv::v_rotate_right<4>(columns), x);
}

// The compiler's own vector, because current OpenCV has no operators for its vectors.
using FourFloats [[gnu::vector_size(16)]] = float;

// Blue, green and red gains, in lanes where 256 leaves a colour as it is.
FourFloats Gains(const Lighting& lighting, float u, float v, float depth) {
  constexpr float kFadeM = 6;
  const float fade = std::clamp((kSightM - depth) / kFadeM, 0.F, 1.F);
  const cv::Vec3f light = lighting.At(u, v) * (256 * fade);
  return FourFloats{light[0], light[1], light[2], 0};
}

}  // namespace

void Rasterizer::Clear(cv::Size size) {
  items_.clear();
  inverse_depth_.create(size);
  inverse_depth_ = 0;
  nearest_.create(size);
  nearest_ = kNothing;
}

void Rasterizer::Add(const Surface& surface, const Projection& projection,
                     const Lighting& lighting) {
  // Short of 1, so that the far edge of a picture does not wrap around.
  cv::Vec2f repeats(0.9999, 0.9999);
  if (surface.pattern.IsMaterial()) {
    repeats = cv::Vec2d(cv::norm(surface.across) / surface.pattern.width_m,
                        cv::norm(surface.down) / surface.pattern.height_m);
  }
  const auto index = static_cast<int32_t>(items_.size());
  items_.push_back({surface.pattern, repeats, surface.moves, projection, lighting});
  if (surface.pattern.IsCutOut()) {
    AddCutOut(items_.back(), index);
    return;
  }
  const Ramp ramp = projection.inverse_depth;
  for (int y = projection.bounds.y; y < projection.bounds.br().y; ++y) {
    const cv::Range span = projection.Span(y);
    float* inverse_depths = inverse_depth_[y];
    int32_t* nearest = nearest_[y];
    for (int x = span.start; x < span.end; ++x) {
      // Without a branch, so that the compiler vectorises it.
      const float inverse_depth = ramp.At(x, y);
      const int32_t wins = -static_cast<int32_t>(inverse_depth > inverse_depths[x]);
      nearest[x] = (index & wins) | (nearest[x] & ~wins);
      inverse_depths[x] = std::max(inverse_depths[x], inverse_depth);
    }
  }
}

void Rasterizer::AddCutOut(Item& item, int32_t index) {
  const Projection& projection = item.projection;
  const cv::Mat_<cv::Vec4b> texels = TextureOf(item).Level(0, 0);
  const cv::Size2f size = item.texture->size();
  for (int y = projection.bounds.y; y < projection.bounds.br().y; ++y) {
    const cv::Range span = projection.Span(y);
    for (int x = span.start; x < span.end; ++x) {
      const float inverse_depth = projection.inverse_depth.At(x, y);
      if (inverse_depth <= inverse_depth_(y, x)) continue;
      const auto texel = [&](const Ramp& ramp, float extent) {
        const float share = std::clamp(ramp.At(x, y) / inverse_depth, 0.F, 1.F);
        return 1 + static_cast<int>(share * extent);
      };
      if (texels(texel(projection.v_over_depth, size.height),
                 texel(projection.u_over_depth, size.width))[3] != 0) {
        inverse_depth_(y, x) = inverse_depth;
        nearest_(y, x) = index;
      }
    }
  }
}

Texture& Rasterizer::TextureOf(Item& item) {
  if (item.texture == nullptr) item.texture = &textures_.Get(item.pattern);
  return *item.texture;
}

cv::Mat Rasterizer::Shade() {
  cv::Mat bgra = cv::Mat::zeros(nearest_.size(), CV_8UC4);
  for (int y = 0; y < nearest_.rows; ++y) {
    const int32_t* nearest = nearest_[y];
    int end = 0;
    for (int start = 0; start < nearest_.cols; start = end) {
      while (end < nearest_.cols && nearest[end] == nearest[start]) ++end;
      if (nearest[start] == kNothing) continue;
      ShadeRun(items_[nearest[start]], y, {start, end}, bgra.ptr<int32_t>(y));
    }
  }
  textures_.Trim();
  cv::Mat bgr;
  cv::cvtColor(bgra, bgr, cv::COLOR_BGRA2BGR);
  return bgr;
}

void Rasterizer::ShadeRun(Item& item, int y, cv::Range run, int32_t* row) {
  const Ramp across = item.projection.u_over_depth;
  const Ramp down = item.projection.v_over_depth;
  const Ramp inverse = item.projection.inverse_depth;
  Texture& texture = TextureOf(item);
  const cv::Size2f size = texture.size();
  const cv::Vec2f repeats = item.repeats;

  float depth = 1 / inverse.At(run.start, y);
  FourFloats gains =
      Gains(item.lighting, across.At(run.start, y) * depth, down.At(run.start, y) * depth, depth);
  for (int start = run.start; start < run.end; start += kChunk) {
    const int count = std::min(kChunk, run.end - start);
    const int last = start + count - 1;
    depth = 1 / inverse.At(last, y);
    const float u = across.At(last, y) * depth;
    const float v = down.At(last, y) * depth;
    const auto halvings = [&](const Ramp& ramp, float at, float texels) {
      return Halvings(std::abs(texels * depth) *
                      std::max(std::abs(ramp.per_x - at * inverse.per_x),
                               std::abs(ramp.per_y - at * inverse.per_y)));
    };
    const cv::Mat& level = texture.Level(halvings(across, u, size.width * repeats[0]),
                                         halvings(down, v, size.height * repeats[1]));

    Samples samples;
    for (int i = 0; i < count; ++i) {
      const float z = 1 / inverse.At(start + i, y);
      samples.x[i] =
          ToTexels(across.At(start + i, y) * z * repeats[0], static_cast<float>(level.cols - 2));
      samples.y[i] =
          ToTexels(down.At(start + i, y) * z * repeats[1], static_cast<float>(level.rows - 2));
    }
    const FourFloats gain_step = (Gains(item.lighting, u, v, depth) - gains) * (1.F / count);
    const uint8_t* texels = level.data;
    const size_t stride = level.step[0];
    for (int i = 0; i < count; ++i) {
      gains += gain_step;
      const cv::v_int32x4 gain =
          cv::v_trunc(cv::v_float32x4(gains[0], gains[1], gains[2], gains[3]));
      const cv::v_uint16x8 color = cv::v_mul_hi(Sample(texels, stride, samples.x[i], samples.y[i]),
                                                cv::v_reinterpret_as_u16(cv::v_pack(gain, gain)));
      const cv::v_int16x8 lanes = cv::v_reinterpret_as_s16(color);
      row[start + i] = cv::v_reinterpret_as_s32(cv::v_pack_u(lanes, lanes)).get0();
    }
  }
}

cv::Mat Rasterizer::Depth() const {
  cv::Mat depth;
  cv::divide(1.0, inverse_depth_, depth);
  depth.setTo(0, nearest_ == kNothing);
  return depth;
}

cv::Mat Rasterizer::Moving() const {
  std::vector<uint8_t> values = {0};
  for (const Item& item : items_) values.push_back(item.moves ? 255 : 0);
  cv::Mat moving(nearest_.size(), CV_8UC1);
  std::transform(nearest_[0], nearest_[0] + nearest_.total(), moving.data,
                 [value = values.data()](int32_t index) { return value[index - kNothing]; });
  return moving;
}

}  // namespace wayfix::client::sim
