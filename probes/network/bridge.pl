# Runs in a sandbox that has no network. It carries connections between the sandbox's loopback and the host, as frames
# on its standard input and output. src/adapters/sandbox/bridge.ts is the other end, and describes the frames.
# Perl, because every Debian and Ubuntu image has it, and bash cannot listen.
use strict;
use IO::Select;
use IO::Socket::INET;

my $HEADER = 9;
my $CHUNK = 256 * 1024;
my (@listeners, %links);
my $unread = '';
my $next_id = 1;
$SIG{PIPE} = 'IGNORE';

sub send_frame {
  my ($kind, $id, $payload) = @_;
  my $frame = pack 'a N N/a*', $kind, $id, $payload // '';
  substr($frame, 0, syswrite(STDOUT, $frame) // exit, '') while length $frame;
}

sub add_link {
  my ($id, $socket) = @_;
  $socket->blocking(0);
  $socket->setsockopt(6, 1, 1);    # TCP_NODELAY
  $links{$id} = { socket => $socket, unwritten => '', may_read => 1 };
}

sub drop_link {
  my ($id) = @_;
  delete $links{$id};
  send_frame('c', $id);
}

sub obey {
  my ($kind, $id, $payload) = @_;
  if ($kind eq 'l') {
    my $listener = IO::Socket::INET->new(LocalAddr => $payload, Listen => 1024, ReuseAddr => 1, Blocking => 0);
    push @listeners, [$listener, $payload] if $listener;
    return send_frame('y', $id);
  }
  if ($kind eq 'o') {
    my $socket = IO::Socket::INET->new(PeerAddr => $payload, Timeout => 5) or return send_frame('c', $id);
    add_link($id, $socket);
    return send_frame('y', $id);
  }
  my $link = $links{$id} or return;
  $link->{unwritten} = $payload if $kind eq 'd';
  $link->{may_read} = 1 if $kind eq 'a';
  $link->{socket}->shutdown(1) if $kind eq 'e';
  delete $links{$id} if $kind eq 'c';
}

sub read_host {
  sysread(STDIN, $unread, $CHUNK, length $unread) or exit;
  while (length $unread >= $HEADER) {
    my ($kind, $id, $length) = unpack 'a N N', $unread;
    last if length $unread < $HEADER + $length;
    obey($kind, $id, substr(substr($unread, 0, $HEADER + $length, ''), $HEADER));
  }
}

sub accept_links {
  my ($listener, $address) = @_;
  while (my $socket = $listener->accept) {
    add_link($next_id, $socket);
    send_frame('o', $next_id, $address);
    $next_id += 2;
  }
}

sub read_link {
  my ($id) = @_;
  my $count = sysread($links{$id}{socket}, my $bytes, $CHUNK);
  return $!{EAGAIN} || drop_link($id) unless defined $count;
  $links{$id}{may_read} = 0;
  send_frame($count ? 'd' : 'e', $id, $bytes);
}

sub write_link {
  my ($id) = @_;
  my $link = $links{$id};
  my $count = syswrite($link->{socket}, $link->{unwritten});
  return $!{EAGAIN} || drop_link($id) unless defined $count;
  substr($link->{unwritten}, 0, $count, '');
  send_frame('a', $id) unless length $link->{unwritten};
}

while (1) {
  my ($readers, $writers) = (IO::Select->new(\*STDIN, map { $_->[0] } @listeners), IO::Select->new);
  for my $link (values %links) {
    $readers->add($link->{socket}) if $link->{may_read};
    $writers->add($link->{socket}) if length $link->{unwritten};
  }
  my ($readable, $writable) = IO::Select->select($readers, $writers, undef) or next;
  my %can_read = map { fileno($_) => 1 } @$readable;
  my %can_write = map { fileno($_) => 1 } @$writable;
  for my $id (keys %links) {
    my $file = fileno $links{$id}{socket};
    write_link($id) if $can_write{$file};
    read_link($id) if $can_read{$file} && $links{$id};
  }
  accept_links(@$_) for grep { $can_read{ fileno $_->[0] } } @listeners;
  read_host() if $can_read{0};
}
