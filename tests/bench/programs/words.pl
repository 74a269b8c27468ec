# Splits, matches, counts and sorts the words of a file.
use strict;
use warnings;

open my $file, '<', $ARGV[0] or die "$ARGV[0]: $!";
my @lines = <$file>;
my (%count, $doubled);
for my $round (1 .. 6) {
    for my $line (@lines) {
        $count{ucfirst $_} += $round for split ' ', $line;
        $doubled++ while $line =~ /([aeiou])\w\1/g;
    }
}
my @common = sort { $count{$b} <=> $count{$a} or $a cmp $b } keys %count;
print "$doubled @common[0 .. 9]\n";
