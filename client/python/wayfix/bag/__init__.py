"""wayfix-bag: from a ROS 1 or ROS 2 bag to a recording."""
