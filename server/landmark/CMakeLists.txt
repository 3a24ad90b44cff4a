wayfix_library(landmark
  SOURCES affine.cc depth.cc from_box.cc landmark_stage.cc options.cc regions.cc scope.cc
          weights.cc
          attention/saliency.cc attention/winner_take_all.cc
          matching/affine_fit.cc matching/bottom_up_search.cc
          matching/frame_motion.cc matching/review.cc matching/screening.cc
          matching/top_down_search.cc matching/verification.cc
          segmentation/color_segmentation.cc segmentation/mask.cc
          segmentation/saliency_segmentation.cc segmentation/stereo_segmentation.cc
          upkeep/adding.cc upkeep/appearance.cc upkeep/draft.cc upkeep/forgetting.cc
          upkeep/merit.cc upkeep/named.cc upkeep/neighbours.cc upkeep/placing.cc
          upkeep/recording.cc upkeep/tie.cc upkeep/whereabouts.cc
  PUBLIC geometry map sparse)
