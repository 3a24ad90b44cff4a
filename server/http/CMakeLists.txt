wayfix_library(http
  SOURCES floor_plan.cc frame_json.cc http_server.cc page_data.cc point_cloud.cc strength.cc
          threaded_server.cc
  PUBLIC access metrics
  PRIVATE nlohmann_json::nlohmann_json httplib::httplib server_wire)
wayfix_embed(http kPageHtml page/index.html)
wayfix_embed(http kPageStyle page/style.css)
wayfix_embed(http kAppScript page/app.js)
wayfix_embed(http kCommonScript page/common.js)
wayfix_embed(http kFrameScript page/frame.js)
wayfix_embed(http kMatchesScript page/matches.js)
wayfix_embed(http kPlaceScript page/place.js)
wayfix_embed(http kPlanScript page/plan.js)
wayfix_embed(http kPointsScript page/points.js)
wayfix_embed(http kShellScript page/shell.js)
wayfix_embed(http kStrengthScript page/strength.js)
wayfix_embed(http kTrailScript page/trail.js)
wayfix_embed(http kViewportScript page/viewport.js)
