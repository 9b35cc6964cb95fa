# From the top of a checkout: docker build -f deploy/Dockerfile -t rmqsniff .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /image/rmqsniff ./cmd/rmqsniff && mkdir -m 1777 /image/tmp

# It runs as root, as Docker gives an added capability to no other user. Drop all but NET_RAW.
FROM scratch
COPY --from=build /image/ /
EXPOSE 9464
ENTRYPOINT ["/rmqsniff"]
CMD ["--help"]
