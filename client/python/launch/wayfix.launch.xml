<!-- ros2 launch wayfix.launch.xml map:=office image:=/camera/color/image_raw
     docs/ros2.md describes the arguments. wayfix-ros must be on the PATH. -->
<launch>
  <arg name="map" description="The name of the map on the server"/>
  <arg name="also_maps" default="" description="Further maps that the robot may be in, with commas between"/>
  <arg name="server" default="$(env WAYFIX_SERVER 127.0.0.1:50051)"/>
  <arg name="robot" default="" description="The robot's name; by default the host's and the node's"/>
  <arg name="use_sim_time" default="false"/>
  <arg name="image_transport" default="raw" description="raw or compressed"/>
  <arg name="also_images" default="" description="Further cameras' image topics, with commas between"/>
  <arg name="range" default="none" description="none, depth, compressed_depth, disparity or right"/>
  <arg name="pose_belief" default="pose" description="none, pose, particle_cloud or pose_array"/>
  <arg name="landmarks" default="recognize" description="off, recognize or learn"/>
  <arg name="refresh" default="false" description="Keep frames as views, on a map that allows it"/>
  <arg name="max_rate_hz" default="10.0"/>
  <arg name="map_frame" default="map"/>
  <arg name="odom_frame" default="odom"/>
  <arg name="base_frame" default="base_link"/>
  <arg name="base_from_camera" default="" description="x y z qx qy qz qw; by default from tf"/>
  <arg name="camera_axes" default="auto" description="auto, optical or body"/>
  <arg name="odometry_position_m" default="0.0"/>
  <arg name="odometry_heading_rad" default="0.0"/>
  <arg name="odometry_turn_rad" default="0.0"/>
  <arg name="publish_tf" default="false"/>
  <arg name="transform_tolerance_s" default="1.0"/>
  <arg name="seed_initial_pose" default="false"/>
  <arg name="seed_interval_s" default="10.0"/>

  <arg name="namespace" default="/"/>
  <arg name="image" default="image" description="The image topic, without /compressed"/>
  <arg name="camera_info" default="camera_info" description="By default, the one beside the image topic"/>
  <arg name="depth" default="depth" description="The depth topic, registered to the image"/>
  <arg name="disparity" default="disparity"/>
  <arg name="right" default="right" description="The right image topic of a rectified pair"/>
  <arg name="odom" default="odom"/>
  <arg name="tf" default="/tf" description="tf for a namespaced tf tree"/>
  <arg name="tf_static" default="/tf_static" description="tf_static for a namespaced tf tree"/>

  <!-- Without type="str", launch reads a value as YAML, and refuses an empty one. -->
  <node exec="wayfix-ros" name="wayfix" namespace="$(var namespace)" output="screen">
    <param name="map" value="$(var map)" type="str"/>
    <param name="also_maps" value="$(var also_maps)" type="str"/>
    <param name="server" value="$(var server)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="image_transport" value="$(var image_transport)" type="str"/>
    <param name="also_images" value="$(var also_images)" type="str"/>
    <param name="range" value="$(var range)" type="str"/>
    <param name="pose_belief" value="$(var pose_belief)" type="str"/>
    <param name="landmarks" value="$(var landmarks)" type="str"/>
    <param name="refresh" value="$(var refresh)"/>
    <param name="max_rate_hz" value="$(var max_rate_hz)"/>
    <param name="map_frame" value="$(var map_frame)" type="str"/>
    <param name="odom_frame" value="$(var odom_frame)" type="str"/>
    <param name="base_frame" value="$(var base_frame)" type="str"/>
    <param name="base_from_camera" value="$(var base_from_camera)" type="str"/>
    <param name="camera_axes" value="$(var camera_axes)" type="str"/>
    <param name="odometry_position_m" value="$(var odometry_position_m)"/>
    <param name="odometry_heading_rad" value="$(var odometry_heading_rad)"/>
    <param name="odometry_turn_rad" value="$(var odometry_turn_rad)"/>
    <param name="publish_tf" value="$(var publish_tf)"/>
    <param name="transform_tolerance_s" value="$(var transform_tolerance_s)"/>
    <param name="seed_initial_pose" value="$(var seed_initial_pose)"/>
    <param name="seed_interval_s" value="$(var seed_interval_s)"/>
    <remap from="image" to="$(var image)"/>
    <remap from="camera_info" to="$(var camera_info)"/>
    <remap from="depth" to="$(var depth)"/>
    <remap from="disparity" to="$(var disparity)"/>
    <remap from="right" to="$(var right)"/>
    <remap from="odom" to="$(var odom)"/>
    <remap from="/tf" to="$(var tf)"/>
    <remap from="/tf_static" to="$(var tf_static)"/>
  </node>
</launch>
