find_package(Ceres CONFIG REQUIRED)

wayfix_test(mapping_test
  SOURCES aisle.cc build_structure_test.cc bundle_errors_test.cc make_view_points_test.cc
          stages_test.cc ../pose/room.cc
  LINK mapping test_support Ceres::ceres)
