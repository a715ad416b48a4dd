(* Formulas such as y / (1 - exp (- y)), which have a limit but no value at a few gaps.

   Near a gap a quotient takes only values that the quotient of the derivatives takes, by the
   argument for l'Hopital's rule. That gives its limit there, and bounds on it. *)

From Coq Require Import Reals List Lra Bool Classical.
Set Warnings "-ambiguous-paths".
From Coquelicot Require Import Rbar Hierarchy Continuity Derive ElemFct AutoDerive.
From Chainproof Require Import LinkFormulas LinkIntervals LinkAlgebra.
Import ListNotations.
Open Scope R_scope.
Open Scope lazy_bool_scope.

(** * Continuous functions are settled by their values away from the gaps *)

Lemma apart_nearby gaps (y : R) : locally' y (apart gaps).
Proof.
  induction gaps as [|a gaps IH]; [apply filter_forall; now intros z a|].
  assert (H : locally' y (fun z => z <> value a 0)).
  { destruct (Req_dec y (value a 0)) as [<- | E]; [now exists (mkposreal 1 Rlt_0_1)|].
    now apply filter_le_within, open_neq. }
  generalize (filter_and _ _ H IH). apply filter_imp. intros z [A B] b [<- | listed]; auto.
Qed.

Lemma agree_by_continuity (h k : R -> R) (y : R) :
  continuity h -> continuity k -> locally' y (fun z => h z = k z) -> h y = k y.
Proof.
  intros A B E. apply Rbar_finite_eq.
  rewrite <- (is_lim_unique _ _ _ (is_lim_continuity k y (B y))).
  symmetry. now apply is_lim_unique, (is_lim_ext_loc h), is_lim_continuity.
Qed.

Definition extends gaps (h : R -> R) (e : formula) : Prop :=
  continuity h /\ forall y, apart gaps y -> h y = value e y.

Lemma extends_derive gaps (h h' : R -> R) e e' :
  extends gaps h e -> extends gaps h' e' ->
  (forall y, apart gaps y -> is_derive (value e) y (value e' y)) -> forall y, is_derive h y (h' y).
Proof.
  intros [C E] [C' E'] D.
  assert (away : forall y, apart gaps y -> is_derive h y (h' y)).
  { intros y Hy. rewrite E' by trivial. apply (is_derive_ext_loc (value e)); auto.
    destruct (apart_nearby gaps y) as [d H]. exists d. intros z Hz. symmetry. apply E.
    destruct (Req_dec z y) as [-> | ]; auto. }
  intros y. apply is_derive_Reals. intros eps positive.
  pose proof (proj1 (continuity_pt_locally h' y) (C' y) (mkposreal _ positive)) as close.
  destruct (filter_and _ _ close (apart_nearby gaps y)) as [d H].
  exists d. intros t t0 small%Rabs_def2.
  assert (near : forall z, Rmin y (y + t) <= z <= Rmax y (y + t) -> Rabs (z - y) < d).
  { intros z. unfold Rmin, Rmax. destruct Rle_dec; intros; apply Rabs_def1; lra. }
  destruct (MVT_gen h y (y + t) h') as (z & Hz & ->); [|auto|].
  - intros z Hz. apply away, H; [apply near; lra|].
    revert Hz. unfold Rmin, Rmax. destruct Rle_dec; lra.
  - replace (_ / t) with (h' z) by now field. apply H, near, Hz.
Qed.

(* The limit at each y, which is the value wherever there is one. *)
Definition extension (e : formula) (y : R) : R := real (Lim (value e) y).

Lemma extension_at e (y l : R) : is_lim (value e) y l -> extension e y = l.
Proof. intros H. unfold extension. now rewrite (is_lim_unique _ _ _ H). Qed.

Lemma regular_continuous e y : regular e y -> continuous (value e) y.
Proof. intros H. apply (ex_derive_continuous (value e)). eexists. now apply slope_correct. Qed.

Lemma regular_limit e (y : R) : regular e y -> is_lim (value e) y (value e y).
Proof. intros H. now apply is_lim_continuity, continuity_pt_filterlim, regular_continuous. Qed.

Lemma gap_or_apart gaps y : apart gaps y \/ exists a, In a gaps /\ y = value a 0.
Proof. apply NNPP. intros H. apply H. left. intros a listed E. eauto. Qed.

(** * L'Hopital's rule *)

(* The top and the bottom of a quotient, then their derivatives, then those of these, and so on. *)
Definition quotients := list (formula * formula).

(* Wherever top = ratio * bottom, the same holds of the other pair at some point nearer to a. *)
Definition passes_to (a : R) (pair other : formula * formula) : Prop :=
  forall y ratio, y <> a -> value (fst pair) y = ratio * value (snd pair) y ->
  exists t, 0 < t <= 1 /\
    value (fst other) (a + t * (y - a)) = ratio * value (snd other) (a + t * (y - a)).

Lemma passes_to_derivatives a (p q p' q' : formula) other :
  value p a = 0 -> value q a = 0 ->
  (forall y, is_derive (value p) y (value p' y)) ->
  (forall y, is_derive (value q) y (value q' y)) ->
  passes_to a (p', q') other -> passes_to a (p, q) other.
Proof.
  intros P Q DP DQ later y ratio Hy E. cbn [fst snd] in E. set (z t := a + t * (y - a)).
  destruct (MVT_cor2 (fun t => value p (z t) - ratio * value q (z t))
    (fun t => (y - a) * (value p' (z t) - ratio * value q' (z t))) 0 1 Rlt_0_1) as (t & H & Ht).
  { intros t _. apply is_derive_Reals. unfold z. auto_derive; [repeat split; eexists; eauto|].
    rewrite (is_derive_unique _ _ _ (DP _)), (is_derive_unique _ _ _ (DQ _)). ring. }
  replace (z 1) with y in H by (unfold z; ring). replace (z 0) with a in H by (unfold z; ring).
  destruct (later (z t) ratio) as (s & Hs & found); [unfold z; nra | |].
  - apply (Rmult_eq_reg_l (y - a)); [rewrite P, Q, E in H; cbn [fst snd] |]; lra.
  - exists (s * t). split; [nra|].
    now replace (a + s * t * (y - a)) with (a + s * (z t - a)) by (unfold z; ring).
Qed.

Section Gaps.
Variables (bits : positive) (known : knowledge) (atoms : R -> positive -> R).
Hypothesis truth : forall y, true_at known y (atoms y).

Let vanishes a e := same known Everywhere (compose e a) (Number 0).
Let is_slope e' e := same known Everywhere e' (slope e).

(* The first pair whose bottom is not 0 at a, and the sign that it has there. *)
Fixpoint first_regular (a p q : formula) (later : quotients) : option (formula * formula * bool) :=
  do _ <- fraction_of known Everywhere p; do _ <- fraction_of known Everywhere q;
  match sign_on bits (point bits a) q, later with
  | Some sign, _ => Some (p, q, sign)
  | None, (p', q') :: later =>
      if vanishes a p &&& vanishes a q &&& is_slope p' p &&& is_slope q' q
      then first_regular a p' q' later else None
  | None, [] => None
  end.

Lemma first_regular_correct a top bottom sign later : forall p q,
  first_regular a p q later = Some (top, bottom, sign) ->
  regular (Div top bottom) (value a 0) /\ passes_to (value a 0) (p, q) (top, bottom).
Proof.
  pose proof (fun y => fraction_of_regular _ _ _ (truth y) Everywhere (everywhere y)) as smooth.
  pose proof (fun y => same_correct _ _ _ (truth y) Everywhere (everywhere y)) as equal.
  induction later as [|[p' q'] later IH]; intros p q; cbn [first_regular];
    (destruct (fraction_of _ _ p) eqn:P; [|easy]); (destruct (fraction_of _ _ q) eqn:Q; [|easy]);
    destruct sign_on as [s|] eqn:S; try easy.
  1, 2: intros [= <- <- <-]; apply sign_on_correct with (2 := inside_point bits a) in S; split;
    [repeat split; eauto; destruct s; simpl in S; lra |];
    intros y ratio _ E; exists 1; replace (_ + _) with y by ring; split; [lra | exact E].
  destruct (vanishes a p) eqn:A, (vanishes a q) eqn:B, (is_slope p' p) eqn:C, (is_slope q' q) eqn:D;
    try easy.
  intros [R H]%IH. split; trivial. apply (equal 0) in A, B. rewrite value_compose in A, B.
  apply (passes_to_derivatives _ p q p' q'); trivial; intros y;
    [rewrite (equal y _ _ C) | rewrite (equal y _ _ D)]; eauto using slope_correct.
Qed.

Variables (gaps : list formula) (e : formula) (chain : quotients).

Definition stand_in (a : formula) : option (formula * formula * bool) :=
  match chain with
  | (p, q) :: later =>
      if same known (Except gaps) (Mul e q) p then first_regular a p q later else None
  | [] => None
  end.

Lemma stand_in_correct a p q sign :
  stand_in a = Some (p, q, sign) -> In a gaps ->
  regular (Div p q) (value a 0) /\
  forall y, apart gaps y -> exists t, 0 < t <= 1 /\
    let z := value a 0 + t * (y - value a 0) in value q z <> 0 -> value e y = value (Div p q) z.
Proof.
  unfold stand_in. intros H listed. succeeded. apply first_regular_correct in H as [R H].
  split; trivial. intros y Hy. destruct (H y (value e y)) as (t & Ht & E); auto.
  - symmetry. eapply (same_correct _ _ _ (truth y) (Except gaps) Hy (Mul e _)). eassumption.
  - exists t. split; trivial. simpl in *. rewrite E. intros. now field.
Qed.

Lemma stand_in_limit a p q sign :
  stand_in a = Some (p, q, sign) -> In a gaps ->
  is_lim (value e) (value a 0) (value (Div p q) (value a 0)).
Proof.
  intros H listed. destruct (stand_in_correct _ _ _ _ H listed) as [R mean].
  intros P close%(regular_continuous _ _ R). destruct R as (_ & R & nonzero).
  apply (open_neq 0), (regular_continuous _ _ R) in nonzero.
  pose proof (@filter_and _ (locally (value a 0)) _) as both.
  destruct (both _ _ close (both _ _ nonzero (apart_nearby gaps _))) as [d near].
  exists d. intros y Hy other. destruct (mean y (proj2 (proj2 (near y Hy)) other)) as (t & Ht & E).
  assert (Hz : Rabs (value a 0 + t * (y - value a 0) - value a 0) < d).
  { apply (Rabs_def2 (y - value a 0)) in Hy. pose proof (cond_pos d). apply Rabs_def1; nra. }
  destruct (near _ Hz) as (found & bottom & _). now rewrite (E bottom).
Qed.

(* There is a limit at each gap, and an enclosure of it passes the test. *)
Definition at_gaps (test : formula -> I.type -> bool) : bool :=
  forallb (fun a => match stand_in a with
    | Some (p, q, _) => test a (enclosure bits (Div p q) (point bits a))
    | None => false
    end) gaps.

Lemma at_gaps_correct test a :
  at_gaps test = true -> In a gaps ->
  is_lim (value e) (value a 0) (extension e (value a 0))
  /\ exists found, test a found = true /\ inside found (extension e (value a 0)).
Proof.
  intros H listed. apply forallb_forall with (2 := listed) in H.
  destruct stand_in as [[[p q] sign]|] eqn:L; [apply stand_in_limit in L; trivial | easy].
  rewrite (extension_at _ _ _ L). eauto using enclosure_correct, inside_point.
Qed.

Definition misses (range : I.type) (a : formula) : bool :=
  is_below bits range (point bits a) ||| is_below bits (point bits a) range.

Lemma misses_correct range a : misses range a = true -> ~ inside range (value a 0).
Proof.
  unfold misses. intros H Ha. apply (Rlt_irrefl (value a 0)).
  succeeded; eauto using is_below_correct, inside_point.
Qed.

(* Bisection, in which a piece that holds a gap is left to the stand-in there. *)
Definition throughout (accept : I.type -> bool) (range : I.type) : bool :=
  let stand_ins := map (fun a => (a, stand_in a)) gaps in
  let across piece := existsb (fun '(a, found) => match found with
    | Some (p, q, sign) =>
        let hull := I.join piece (point bits a) in
        negb (misses piece a) &&& keeps_sign bits sign q hull
        &&& bisect bits accept (Div p q) (fun _ => false) hull
    | None => false
    end) stand_ins in
  at_gaps (fun a found => misses range a ||| accept found) &&& bisect bits accept e across range.

Hypothesis regularity : forall y, apart gaps y -> regular e y.

Lemma extension_apart y : apart gaps y -> extension e y = value e y.
Proof. intros H. now apply extension_at, regular_limit, regularity. Qed.

Theorem extension_extends test : at_gaps test = true -> extends gaps (extension e) e.
Proof.
  intros H. split; [intros y | exact extension_apart].
  apply continuity_pt_filterlim', (is_lim_ext_loc (value e) _ y (extension e y)).
  - apply (filter_imp (apart gaps)), apart_nearby. intros. now rewrite extension_apart.
  - destruct (gap_or_apart gaps y) as [Hy | (a & listed & ->)]; [|now apply (at_gaps_correct test)].
    rewrite extension_apart by trivial. now apply regular_limit, regularity.
Qed.

Theorem throughout_correct (P : R -> Prop) accept range y :
  (forall found v, accept found = true -> inside found v -> P v) ->
  throughout accept range = true -> inside range y -> P (extension e y).
Proof.
  intros HP [at_them pieces]%andb_prop Hy.
  destruct (gap_or_apart gaps y) as [off | (a & listed & ->)].
  2: { destruct (at_gaps_correct _ a at_them listed) as (_ & found & H & Hl).
       destruct misses eqn:E; [now apply misses_correct in E | eauto]. }
  rewrite extension_apart by trivial. revert pieces Hy. apply bisect_correct; trivial.
  intros piece (entry & (a & <- & listed)%in_map_iff & H)%existsb_exists Hy.
  destruct stand_in as [[[p q] sign]|] eqn:S; [|easy].
  apply andb_prop in H as [[_ nonzero]%andb_prop H].
  destruct (proj2 (stand_in_correct _ _ _ _ S listed) y off) as (t & Ht & E).
  assert (Hz := inside_join _ _ _ _ t Hy (inside_point bits a) Ht).
  apply keeps_sign_correct with (2 := Hz) in nonzero.
  rewrite E by (destruct sign; simpl in nonzero; lra). revert H Hz. now apply bisect_correct.
Qed.

End Gaps.
