"""The ROS 2 node, and what it shares with wayfix-bag. Only `node` imports ROS."""
