// The survey check's findings, as whole sentences that name the client's option for the remedy.
#pragma once

#include <string>

#include "server/mapping/survey_check_misfit.h"

namespace wayfix {

// `fitting` brings the error from `given_rad` down to `fitted_rad`.
std::string DescribeHypothesis(const SurveyHypothesis& fitting, double given_rad,
                               double fitted_rad);
// Depth fits once it is multiplied by `scale`.
std::string DescribeDepthScale(double scale);
std::string DescribeSpeed(double speed_mps);

// For errors that no hypothesis explains.
std::string DescribeUnfitPoses(double error_rad, double motion_rad);
std::string DescribeUnfitDepth(double error_rad);

}  // namespace wayfix
