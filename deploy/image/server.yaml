data: /var/lib/wayfix
access: /access
listen: 0.0.0.0:50051
http: 0.0.0.0:9464
