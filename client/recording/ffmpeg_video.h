// Part of the media module. Programs reach it through LoadMedia.
#pragma once

#include <filesystem>
#include <memory>

#include "client/recording/media.h"

namespace wayfix::client {

std::unique_ptr<Video> OpenFfmpegVideo(const std::filesystem::path& path);

}  // namespace wayfix::client
