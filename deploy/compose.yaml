# Put your settings in site.toml beside this file, and STREAMREID_WEB_TOKEN in .env. See docs/deploy.md.
name: streamreid

services:
  streamreid:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      STREAMREID_WEB_TOKEN: ${STREAMREID_WEB_TOKEN:?set it in deploy/.env; it is the console's password}
      TZ: ${TZ:-UTC}
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - data:/var/lib/streamreid
      - type: bind
        source: site.toml
        target: /etc/streamreid/site.toml
        read_only: true
        bind:
          create_host_path: false

volumes:
  data:
