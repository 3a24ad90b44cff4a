wayfix_test(common_test SOURCES bounds_test.cc frames_test.cc pictures_test.cc values_test.cc
            LINK PkgConfig::TURBOJPEG PNG::PNG test_support)
