name: kiosk
profile: kiosk
flags: {send_anonymous_usage_stats: false}
