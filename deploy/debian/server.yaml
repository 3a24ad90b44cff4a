# The keys are the options of `wayfix-server --help`, with underscores for dashes.
# After a change: systemctl restart wayfix
data: /var/lib/wayfix

# As it stands, the server answers anyone on this machine and nobody else. To serve robots, run
#   sudo -u wayfix wayfix-server access init /etc/wayfix/access --host NAME_OR_ADDRESS
# and uncomment these:
#access: /etc/wayfix/access
#listen: 0.0.0.0:50051
#http: 0.0.0.0:9464
